"""Remembers the lines of furniture that have come or gone lately, to know a block that keeps doing so."""

from collections.abc import Iterable, Mapping

from webmon.diff.places import short_hash
from webmon.stories.parts import Part
from webmon.stories.wording import bare

COMES_AND_GOES = "This block keeps coming and going."

_RECENT, _HABITUAL = 10, 100  # runs for which a line is remembered, and one that has a habit of it
_HABIT = 3  # times
_MOST_LINES = 3_000

History = dict[str, list[int]]  # by line: the last run in which it came or went, and how often it has


class Flips:
    def __init__(self, history: Mapping[str, list[int]], run: int) -> None:
        self._run = run
        self._before = {
            line: [last, times]
            for line, (last, times) in history.items()
            if run - last <= (_HABITUAL if times >= _HABIT else _RECENT)
        }
        self._now: History = {}

    def is_familiar(self, part: Part) -> bool:
        """A line that replaces another must have done so twice, so that a correction is still told."""
        return all(
            self._times(line) >= 1 + edit.is_pair for edit in part.edits for line in (edit.old, edit.new) if line
        )

    def _times(self, line: str) -> int:
        return self._before.get(_name(line), [0, 0])[1]

    def note(self, parts: Iterable[Part]) -> None:
        for line in (line for part in parts for line in (*part.added, *part.removed)):
            self._now[_name(line)] = [self._run, self._times(line) + 1]

    @property
    def history(self) -> History:
        latest = sorted((self._before | self._now).items(), key=lambda each: each[1])
        return dict(latest[-_MOST_LINES:])


def _name(line: str) -> str:
    return short_hash(bare(line) or line)
