"""Sets aside the differences that there is evidence against, and keeps the rest."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import lru_cache

from webmon.diff.edits import Edit, in_reading_order
from webmon.diff.places import place
from webmon.diff.words import Span, Swap, has_digit, prose, swaps
from webmon.noise.rule import Doubt, Evidence, Mark, Rule
from webmon.noise.vocabulary import load_vocabulary
from webmon.noise.volatility import Volatility

ASKED_AGAIN = "differs on every request"

_REACH = 80  # characters around a difference in which a date or an age is looked for
_LONGEST_WINDOW = 600  # a longer stretch of differences is a rewrite
_MOST_WINDOWS = 2_000  # in a page; further differences are reported unexamined
_WRITTEN = 3  # times that a date in a sentence is news, though it follows the clock
_SHOWN = 200  # characters of a value that was set aside


@dataclass(frozen=True)
class Noise:
    was: str
    now: str
    why: str


@dataclass
class Sifted:
    edits: list[Edit] = field(default_factory=list)
    noise: list[Noise] = field(default_factory=list)
    habits: set[str] = field(default_factory=set)  # places that behaved as noise, or might have


def find_marks(edits: list[Edit], readings: list[Evidence]) -> list[list[Mark]]:
    """For each edit, the differences that a rule could explain. The readings differ in the times of the visits."""
    from webmon.noise.rules import RULES  # slow to import, and a run with no change needs none

    evidence = readings[0]
    rules = [rule for rule in RULES if rule.applies_to_picked or not evidence.picked]
    of_lines, of_times = ([rule for rule in rules if rule.reads_times == wanted] for wanted in (False, True))
    found, budget = [], _MOST_WINDOWS
    for edit in edits:
        marks = [mark for rule in of_lines if edit.swaps for mark in rule.find(edit.old, edit.new, evidence)]
        windows = _windows(edit)[:budget] if budget and of_times else []
        budget -= len(windows)
        marks += (
            mark for window in windows for each in readings for mark in _marks_within(edit, window, of_times, each)
        )
        found.append(_consistent(edit, marks))
    return found


def _windows(edit: Edit) -> list[Swap]:
    groups: list[Swap] = []
    for swap in edit.swaps:
        text = f"{swap.old.of(edit.old)[:_SHOWN]} {swap.new.of(edit.new)[:_SHOWN]}"
        if not has_digit(text) and load_vocabulary().words.isdisjoint(prose(text.lower())):
            continue
        if groups and swap.new.start - groups[-1].new.end <= 2 * _REACH:
            first = groups.pop()
            swap = Swap(Span(first.old.start, swap.old.end), Span(first.new.start, swap.new.end))
        groups.append(swap)
    return [
        Swap(*(Span(max(0, span.start - _REACH), span.end + _REACH) for span in group))
        for group in groups
        if all(span.end - span.start <= _LONGEST_WINDOW for span in group)
    ]


def _marks_within(edit: Edit, window: Swap, rules: list[Rule], evidence: Evidence) -> list[Mark]:
    marks = (
        mark for rule in rules for mark in _found(rule, window.old.of(edit.old), window.new.of(edit.new), evidence)
    )
    return [replace(mark, swap=Swap(*map(_shifted, mark.swap, window))) for mark in marks]


@lru_cache(maxsize=1_024)  # the same edit may be on every page
def _found(rule: Rule, old: str, new: str, evidence: Evidence) -> list[Mark]:
    return rule.find(old, new, evidence)


def _shifted(span: Span, window: Span) -> Span:
    return Span(span.start + window.start, span.end + window.start)


def _consistent(edit: Edit, marks: list[Mark]) -> list[Mark]:
    """The surest and widest readings that neither overlap nor cross, and that stand in the same place."""

    def rank(mark: Mark) -> tuple[bool, int, int, Swap, str]:
        old, new = mark.swap
        return (
            bool(mark.doubt),
            abs(old.start - new.start),
            old.start - old.end + new.start - new.end,
            mark.swap,
            mark.doubt,
        )

    chosen: list[Mark] = []
    for mark in sorted(set(marks), key=rank):
        old, new = mark.swap
        apart = all(
            (old.end <= other.swap.old.start and new.end <= other.swap.new.start)
            or (other.swap.old.end <= old.start and other.swap.new.end <= new.start)
            for other in chosen
        )
        if apart and old.of(edit.old) != new.of(edit.new) and any(_touch(mark.swap, swap) for swap in edit.swaps):
            chosen.append(mark)
    return sorted(chosen, key=lambda mark: mark.swap)


def _touch(one: Swap, other: Swap) -> bool:
    return all(
        mine.start <= theirs.end + 1 and theirs.start <= mine.end + 1 for mine, theirs in zip(one, other, strict=True)
    )


def habit(edit: Edit, mark: Mark) -> str:
    """Names a kind of doubtful value in a place. A page remembers these, to trust them the next time."""
    return f"{mark.doubt}{'' if mark.zone is None else mark.zone}:{place(edit, mark.swap.new)}"


def _habits(edit: Edit, mark: Mark) -> list[str]:
    """One for each time that it must have happened."""
    return [habit(edit, mark) + "+" * times for times in range(_WRITTEN if mark.doubt is Doubt.WRITTEN_DATE else 1)]


def sift_by_rules(edits: list[Edit], marks: list[list[Mark]], trusted: Collection[str]) -> Sifted:
    """A mark that chance could explain counts only if its `habit` is `trusted`."""
    sifted = Sifted()
    for edit, found in zip(edits, marks, strict=True):
        sure = []
        for mark in found:
            habits = _habits(edit, mark) if mark.doubt else []
            lacking = [name for name in habits if name not in trusted]
            sifted.habits.update(lacking[:1] or habits)
            sure += [] if lacking else [mark]
        if sure:
            sifted.noise += (_noise(edit, mark.swap, mark.reason) for mark in sure)
            edit = replace(edit, swaps=_beyond(edit, [mark.swap for mark in sure]))
        if not sure or edit.swaps or edit.moved:
            sifted.edits.append(edit)
    return sifted


def _beyond(edit: Edit, marks: list[Swap]) -> list[Swap]:
    """The differences outside the marks, less the full stop of an abbreviation at a mark's end."""
    ends = {(mark.old.end, mark.new.end) for mark in marks}
    return [
        swap
        for swap in swaps(edit.old, edit.new, marks)
        if not (swap.old.of(edit.old) + swap.new.of(edit.new) == "." and (swap.old.start, swap.new.start) in ends)
    ]


def sift_by_asking(sifted: Sifted, old: list[str], samples: list[list[str]], habits: Collection[str]) -> Sifted:
    """`sifted` compares `old` with the last sample. One difference will do in a place with the habit."""
    result = Sifted([], [*sifted.noise], {*sifted.habits})
    known = [edit for edit in sifted.edits if restless_habit(edit) in habits]
    unknown = [edit for edit in sifted.edits if restless_habit(edit) not in habits]
    for edits, lenient in ((unknown, False), (known, True)):
        if edits:
            _sift(edits, Volatility(old, samples, lenient), result)
    result.edits.sort(key=in_reading_order)
    return result


def restless_habit(edit: Edit) -> str:
    return f"asked:{place(edit)}"


def _sift(edits: list[Edit], volatility: Volatility, result: Sifted) -> None:
    for whole, edit in zip(edits, volatility.without_whole_lines(edits), strict=True):
        if edit is None:
            result.noise.append(noise_of(whole, ASKED_AGAIN))
            result.habits.add(restless_habit(whole))
            continue
        explained = volatility.explained_swaps(edit)
        result.noise += (_noise(edit, swap, ASKED_AGAIN) for swap in explained)
        rest = [swap for swap in edit.swaps if swap not in explained] if explained else edit.swaps
        moved = edit.moved and not volatility.explains_move(edit)
        if rest or moved or not (explained or edit.moved):
            result.edits.append(replace(edit, swaps=rest, moved=moved))
        elif explained:
            result.habits.add(restless_habit(edit))


def _noise(edit: Edit, swap: Swap, why: str) -> Noise:
    return Noise(swap.old.of(edit.old)[:_SHOWN], swap.new.of(edit.new)[:_SHOWN], why)


def noise_of(edit: Edit, why: str) -> Noise:
    return Noise(edit.old[:_SHOWN], edit.new[:_SHOWN], why)
