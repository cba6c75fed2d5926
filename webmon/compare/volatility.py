"""Noise by asking again: the places that keep differing between samples taken at once."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from operator import and_

from webmon.compare.edits import Edit, diff_lines
from webmon.compare.words import Span, Swap, has_digit, in_target, prose, words


@dataclass
class _Region:
    """Neighbouring lines of the last sample, and how the earlier samples differed there."""

    start: int
    end: int
    edits: list[tuple[int, Edit]] = field(default_factory=list)  # each with its sample's number


@dataclass
class _Stretch:
    """Words within a line that keep differing."""

    span: Span
    values: list[str]  # one for each sample
    is_prose: bool


def _changes(values: Sequence[object]) -> int:
    return sum(one != other for one, other in pairwise(values))


class Volatility:
    """Says which differences between an old version and the last sample fall in such places.

    One difference between samples may be an edit landing, so a place needs two, or `lenient` one.
    """

    def __init__(self, old: list[str], samples: list[list[str]], lenient: bool = False) -> None:
        self._samples = samples
        self._last = samples[-1]
        self._needed = 1 if lenient else 2
        self._old = Counter(old)
        self._steady = reduce(and_, map(Counter, samples))
        self._ever = {line for sample in samples for line in sample}
        self._stretches: dict[int, list[_Stretch]] = {}
        self._rotating: set[int] = set()  # lines that are replaced whole
        self._region_at: dict[int, _Region] = {}  # by line; a region also holds the place after its last line
        self._room: dict[int, int] = {}  # by a region's start: the most lines that were seen to rotate in it
        for region in self._regions():
            self._study(region)

    def _regions(self) -> list[_Region]:
        reaches = []
        for number, sample in enumerate(self._samples[:-1]):
            for edit in diff_lines(sample, self._last):
                if "\n" not in edit.old + edit.new:
                    ends = [edit.new_at, edit.new_at + bool(edit.new), *[edit.left_at] * edit.moved]
                    reaches.append((min(ends), max(ends), number, edit))
        regions: list[_Region] = []
        for start, end, number, edit in sorted(reaches, key=lambda reach: reach[:3]):
            if not regions or start > regions[-1].end:
                regions.append(_Region(start, end))
            regions[-1].end = max(regions[-1].end, end)
            regions[-1].edits.append((number, edit))
        return regions

    def _study(self, region: _Region) -> None:
        states: list[list[tuple[str, str, int]]] = [[] for _ in self._samples]
        by_line: dict[int, dict[int, Edit]] = defaultdict(dict)
        for number, edit in region.edits:
            states[number].append((edit.old, edit.new, edit.new_at))
            if edit.new and edit.old != edit.new:
                by_line[edit.new_at][number] = edit
        if _changes(states) < self._needed:
            return
        self._region_at |= dict.fromkeys(range(region.start, region.end + 1), region)
        for at, edits in by_line.items():
            if self._last[at] in self._steady:
                continue
            if self._is_replaced_whole(at, list(edits.values())):
                self._rotating.add(at)
            else:
                self._stretches[at] = self._stretches_of(self._last[at], edits)
        rotating = sum(at in self._rotating for at in by_line)
        extra = Counter[int]()
        for number, edit in region.edits:
            if edit.old and not edit.new and edit.old not in self._steady:
                extra[number] += 1
            elif not edit.old and edit.new_at in self._rotating:
                extra[number] -= 1
        self._room[region.start] = rotating + max([0, *extra.values()])

    def _is_replaced_whole(self, at: int, edits: list[Edit]) -> bool:
        if not all(edit.old for edit in edits):
            return True
        line = self._last[at]
        kept = reduce(and_, (Counter(prose(edit.old)) for edit in edits), Counter(prose(line)))
        letters = sum(not has_digit(word) for word in prose(line))
        same_words = all(sorted(words(edit.old)) == sorted(words(line)) for edit in edits)
        labelled = all(prose(edit.old)[:1] == prose(line)[:1] and ":" in line for edit in edits)
        return not (same_words or labelled or any(map(has_digit, kept))) and kept.total() * 3 < letters

    def _stretches_of(self, line: str, edits: dict[int, Edit]) -> list[_Stretch]:
        found = [(swap, number) for number, edit in edits.items() for swap in edit.swaps]
        groups: list[tuple[Span, bool, list[tuple[Swap, int]]]] = []
        for swap, number in sorted(found, key=lambda each: each[0].new):
            wordy = not in_target(line, swap.new) and not has_digit(swap.old.of(edits[number].old) + swap.new.of(line))
            if groups and _continues(line, groups[-1][0], swap.new, wordy and groups[-1][1]):
                span, was_wordy, members = groups.pop()
                groups.append((Span(span.start, max(span.end, swap.new.end)), wordy or was_wordy, members))
                members.append((swap, number))
            else:
                groups.append((swap.new, wordy, [(swap, number)]))
        stretches = []
        for span, wordy, members in groups:
            values = [span.of(line)] * len(self._samples)
            for number in edits:
                mine = [swap for swap, owner in members if owner == number]
                if mine:
                    before, after = line[span.start : mine[0].new.start], line[mine[-1].new.end : span.end]
                    values[number] = f"{before} {edits[number].old[mine[0].old.start : mine[-1].old.end]} {after}"
            stretches.append(_Stretch(span, [" ".join(words(value)) for value in values], wordy))
        # Where the words rotate, the numbers beside them belong to them.
        rotates = any(each.is_prose and _changes(each.values) >= self._needed for each in stretches)
        return [each for each in stretches if rotates or _changes(each.values) >= self._needed]

    def explained_swaps(self, edit: Edit) -> list[Swap]:
        stretches = self._stretches.get(edit.new_at, ())
        return [swap for swap in edit.swaps if any(_covers(stretch, edit, swap) for stretch in stretches)]

    def explains_move(self, edit: Edit) -> bool:
        region = self._region_at.get(edit.new_at)
        return region is not None and (edit.new_at < region.end or region.start < edit.left_at < region.end)

    def explained_lines(self, edits: list[Edit]) -> list[Edit]:
        """The edits that are noise as a whole: shuffled lines, and rotating ones."""
        explained = []
        leaving: dict[int, list[Edit]] = defaultdict(list)  # by region: old lines that no sample has
        for edit in edits:
            region = self._region_at.get(edit.new_at)
            if region is None:
                continue
            arrives_by_chance = not edit.new or edit.new_at in self._rotating
            if self._is_only_shuffled(edit) and self.explains_move(edit):
                explained.append(edit)
            elif arrives_by_chance and edit.old:
                leaving[region.start].append(edit)
            elif arrives_by_chance:
                explained.append(edit)
        for start, gone in leaving.items():
            # More old lines than ever rotate here: one of them was really removed.
            explained += (edit for edit in gone if len(gone) <= self._room[start] or edit.old in self._ever)
        return explained

    def _is_only_shuffled(self, edit: Edit) -> bool:
        return all(self._steady[line] == self._old[line] > 0 for line in (edit.old, edit.new) if line)


def _continues(line: str, span: Span, following: Span, both_wordy: bool) -> bool:
    """A word or two that rotating sentences share by chance do not split them."""
    if following.start < span.end or following == span:
        return True
    between = line[span.end : following.start]
    return both_wordy and len(prose(between)) <= 2 and not has_digit(between) and "|" not in between


def _covers(stretch: _Stretch, edit: Edit, swap: Swap) -> bool:
    span = stretch.span
    if swap.new.end < span.start - 1 or swap.new.start > span.end + 1:
        return False
    inside = span.start <= swap.new.start and swap.new.end <= span.end
    was = swap.old.of(edit.old)
    if not stretch.is_prose:
        return inside and len(words(was)) <= max(len(value.split()) for value in stretch.values)
    if len({tuple(sorted(value.split())) for value in stretch.values}) == 1:  # the same words, shuffled
        return sorted(words(edit.old)) == sorted(words(edit.new))
    if max(len(prose(value)) for value in stretch.values) < 3:
        return inside
    overlaps = swap.new.start < span.end and span.start < swap.new.end
    overhang = edit.new[swap.new.start : span.start] + edit.new[span.end : swap.new.end]
    return inside or (overlaps and not has_digit(overhang))
