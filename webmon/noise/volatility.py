"""Noise by asking again: the places that keep differing between samples taken at once."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import pairwise
from operator import and_

from webmon.content.blocks import TARGET
from webmon.diff.edits import Edit, diff_lines
from webmon.diff.words import Span, Swap, has_digit, in_target, prose, words

_BRIDGE = 2  # steady lines, such as "Add to basket", that do not split a rotating block
_SHARED_BY_CHANCE = 3  # words


@dataclass
class _Region:
    """Neighbouring lines of the last sample, and how the earlier samples differed there."""

    start: int
    end: int
    edits: list[tuple[int, Edit]] = field(default_factory=list)  # each with its sample's number
    wordy: set[int] = field(default_factory=set)  # the lines that differed in more than numbers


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
        self._vacated: set[int] = set()  # places where an earlier sample had a line more
        self._jumbled: set[int] = set()  # lines whose words are shuffled
        self._region_at: dict[int, _Region] = {}  # by line; a region also holds the place after its last line
        self._room: dict[int, int] = {}  # by a region's start: how many more lines a sample had there than the last
        for region in self._regions():
            self._study(region)

    def _regions(self) -> list[_Region]:
        reaches = []
        for number, sample in enumerate(self._samples[:-1]):
            for edit in diff_lines(sample, self._last):
                if "\n" not in edit.old + edit.new:
                    ends = [edit.new_at, edit.new_at + bool(edit.new), *([edit.left_at] if edit.moved else [])]
                    reaches.append((min(ends), max(ends), number, edit))
        regions: list[_Region] = []
        for start, end, number, edit in sorted(reaches, key=lambda reach: reach[:3]):
            wordy = _wording(edit.old) != _wording(edit.new) or _is_a_drawing(edit.old + edit.new)
            if not regions or start > regions[-1].end + (_BRIDGE if regions[-1].wordy else 0):
                regions.append(_Region(start, end))
            regions[-1].end = max(regions[-1].end, end)
            regions[-1].edits.append((number, edit))
            if wordy and edit.new and edit.new not in self._steady:
                regions[-1].wordy.add(edit.new_at)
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
        self._vacated.update(edit.new_at for _, edit in region.edits if not edit.new)
        in_block = len(region.wordy) > 1  # such as a few products picked at random
        for at, edits in by_line.items():
            if (
                in_block
                and min(region.wordy) < at <= max(region.wordy) + 1
                and all(_in_figures(edit) for edit in edits.values())
            ):
                self._rotating.add(at)  # such a product's price
            elif self._last[at] in self._steady:
                continue
            elif all(sorted(words(edit.old)) == sorted(words(edit.new)) for edit in edits.values()):
                self._jumbled.add(at)
            elif _is_replaced_whole(self._last[at], list(edits.values()), in_block):
                self._rotating.add(at)
            else:
                self._stretches[at] = self._stretches_of(self._last[at], edits, in_block)
        surplus = Counter[int]()
        for number, edit in region.edits:
            surplus[number] += bool(edit.old) - bool(edit.new)
        self._room[region.start] = max(0, *surplus.values())

    def _stretches_of(self, line: str, edits: dict[int, Edit], in_block: bool) -> list[_Stretch]:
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
        rotates = in_block or any(each.is_prose and _changes(each.values) >= self._needed for each in stretches)
        return [each for each in stretches if rotates or _changes(each.values) >= self._needed]

    def explained_swaps(self, edit: Edit) -> list[Swap]:
        if edit.new_at in self._jumbled and sorted(words(edit.old)) == sorted(words(edit.new)):
            return edit.swaps
        stretches = self._stretches.get(edit.new_at, ())
        return [swap for swap in edit.swaps if any(_covers(stretch, edit, swap) for stretch in stretches)]

    def explains_move(self, edit: Edit) -> bool:
        region = self._region_at.get(edit.new_at)
        return region is not None and (edit.new_at < region.end or region.start < edit.left_at < region.end)

    def without_whole_lines(self, edits: list[Edit]) -> list[Edit | None]:
        """What is left of each edit once shuffled and rotating lines are taken out."""
        surplus = Counter[int]()
        for edit in edits:
            really_added = edit.new in self._steady and edit.new not in self._old
            if (region := self._region_at.get(edit.new_at)) and not (really_added or self._is_apart(edit)):
                surplus[region.start] += bool(edit.old) - bool(edit.new)
        return [self._remainder(edit, surplus) for edit in edits]

    def _remainder(self, edit: Edit, surplus: Counter[int]) -> Edit | None:
        region = self._region_at.get(edit.new_at)
        if region is None:
            return edit
        if self._is_only_shuffled(edit) and self.explains_move(edit):
            return None
        if (edit.new and edit.new_at not in self._rotating) or self._is_apart(edit):
            return edit
        if edit.old in self._steady and not region.wordy:
            return edit
        # With more old lines than ever rotate here, one of them was really removed.
        if not edit.old or edit.old in self._ever or surplus[region.start] <= self._room[region.start]:
            return None
        return replace(edit, new="", swaps=[], moved=False) if edit.new else edit

    def _is_apart(self, edit: Edit) -> bool:
        """A line removed where none was seen to come or go."""
        region = self._region_at[edit.new_at]
        if edit.new or len(region.wordy) > 1 or edit.old in self._ever or edit.new_at in self._vacated:
            return False
        return self._rotating.isdisjoint((edit.new_at - 1, edit.new_at))

    def _is_only_shuffled(self, edit: Edit) -> bool:
        return all(self._steady[line] == self._old[line] > 0 for line in (edit.old, edit.new) if line)


def _wording(line: str) -> list[str]:
    return [word for word in prose(line) if not has_digit(word)]


def _is_a_drawing(line: str) -> bool:
    """Made of strokes and other marks, as a captcha in characters is."""
    return not prose(line) and TARGET.search(line) is None


def _in_figures(edit: Edit) -> bool:
    """A line that is little but a number, and differs in nothing else."""
    numbers = len(prose(edit.new)) - len(_wording(edit.new))
    return numbers <= 1 and len(_wording(edit.new)) <= 1 and (not edit.old or _wording(edit.old) == _wording(edit.new))


def _is_replaced_whole(line: str, edits: list[Edit], in_block: bool) -> bool:
    """Says whether a line rotates as a whole. If not, it is judged word by word, which is the safer way."""
    if _is_a_drawing(line) or not all(edit.old for edit in edits):
        return True
    kept = reduce(and_, (Counter(prose(edit.old)) for edit in edits), Counter(prose(line)))
    if any(map(has_digit, kept)) or all(_wording(edit.old) == _wording(line) for edit in edits):
        return False
    if in_block:
        return kept.total() <= _SHARED_BY_CHANCE
    labelled = any(
        all(prose(edit.old)[end] == prose(line)[end] for edit in edits) for end in (slice(1), slice(-1, None))
    )
    return not labelled and kept.total() * 3 < len(_wording(line))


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
    if max(len(prose(value)) for value in stretch.values) < 3:
        return inside
    # Sentences may all begin with "The" by chance.
    overlaps = swap.new.start < span.end and span.start < swap.new.end
    overhang = edit.new[swap.new.start : span.start] + edit.new[span.end : swap.new.end]
    return inside or (overlaps and all(word.isalpha() and len(word) <= 3 for word in prose(overhang)))
