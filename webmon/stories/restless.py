"""Remembers the restless places.

They are furniture that keeps coming and going, links or pictures that keep changing, and wordings served at random.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from webmon.detect.rechecking import Flicker
from webmon.diff.edits import Edit
from webmon.diff.places import short_hash
from webmon.diff.words import swaps
from webmon.stories.story import Event, Kind
from webmon.stories.wording import bare

RESTLESS = "This place keeps changing."
FROM_NOW_ON = "This place keeps changing, so its further changes are minor, and go to the summary."
AT_REST = "This place had kept changing, and has now come to rest otherwise than you were last told."

_WINDOW, _TOLD = 10, 3  # so many changes within so many runs are news
_REST = 5  # runs with no change
_AT_RANDOM = "at random "
_MOST_PLACES, _LONGEST_LINE = 3_000, 500

History = dict[str, list[Any]]  # by place: the fields of a _Place


@dataclass
class _Place:
    runs: list[int]  # in which it changed
    told: str  # its line as it was last told, which is empty if the line had gone
    now: str
    url: str  # a page that has it


class RestlessPlaces:
    def __init__(self, history: Mapping[str, list[Any]], run: int) -> None:
        self._run = run
        self._places = {name: _Place(*facts) for name, facts in history.items() if run - facts[0][-1] <= _WINDOW}

    def earlier_changes(self, scope: str, edit: Edit) -> int:
        """`scope` is the page, or is empty for furniture."""
        place = self._places.get(_name(scope, edit))
        return sum(0 < self._run - run <= _WINDOW for run in place.runs) if place else 0

    def is_restless(self, scope: str, edits: Iterable[Edit]) -> bool:
        return all(self.earlier_changes(scope, edit) >= _TOLD for edit in edits)

    def is_about_to_be(self, scope: str, edits: Iterable[Edit]) -> bool:
        return all(self.earlier_changes(scope, edit) >= _TOLD - 1 for edit in edits)

    def note(self, scope: str, url: str, edit: Edit, is_told: bool) -> None:
        now = edit.new[:_LONGEST_LINE]
        place = self._places.setdefault(_name(scope, edit), _Place([], edit.old[:_LONGEST_LINE], now, url))
        if self._run not in place.runs:
            place.runs, place.now, place.url = [*place.runs[-_TOLD:], self._run], now, url
            place.told = now if is_told else place.told

    def note_flickers(self, flickers: Collection[Flicker]) -> None:
        """Each counts as a change of its place: on its page, or on all if two pages have shown it."""
        edits = [(url, Edit(old, new)) for url, old, new in flickers]
        pages = Counter(name for _, name in {(url, _name("", edit)) for url, edit in edits})
        for url, edit in edits:
            line = edit.old[:_LONGEST_LINE]
            scope = _AT_RANDOM + url * (pages[_name("", edit)] == 1)
            place = self._places.setdefault(_name(scope, edit), _Place([], line, line, url))
            place.runs = place.runs if self._run in place.runs else [*place.runs[-_TOLD:], self._run]

    def random_scope(self, url: str, edits: list[Edit]) -> str | None:
        """The scope in which these edits have flickered, if they have."""
        scopes = (_AT_RANDOM, _AT_RANDOM + url) if self._places else ()
        return next((scope for scope in scopes if all(_name(scope, edit) in self._places for edit in edits)), None)

    def come_to_rest(self) -> list[Event]:
        """One for each page on which places have stayed, for some runs now, otherwise than they were last told."""
        edits: dict[str, list[Edit]] = {}
        for place in self._places.values():
            if self._run - place.runs[-1] >= _REST and place.told != place.now:
                changed = swaps(place.told, place.now) if place.told and place.now else []
                edits.setdefault(place.url, []).append(Edit(place.told, place.now, swaps=changed))
                place.told = place.now
        return [Event(Kind.EDITED, url, url, cause=AT_REST, shows=tuple(each)) for url, each in edits.items()]

    @property
    def history(self) -> History:
        latest = sorted(self._places.items(), key=lambda each: each[1].runs[-1])[-_MOST_PLACES:]
        return {name: list(vars(place).values()) for name, place in latest}


def _name(scope: str, edit: Edit) -> str:
    """A place is known by its words. One with none is known by its neighbours."""
    words = sorted({bare(edit.old), bare(edit.new)} - {""})
    return short_hash(
        scope, *(words if any(words) and words != ["[image ]"] else [bare(edit.before), bare(edit.after)])
    )
