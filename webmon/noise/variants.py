"""Noise by two wordings that a site serves at random, from two servers or as a trial, once both have been seen."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from webmon.content.blocks import TARGET
from webmon.diff.edits import Edit
from webmon.diff.places import short_hash

REASON = "one of two wordings that are served at random"

_SETTLED = 3  # runs in a row with the other wording alone
_FORGOTTEN = 100  # runs since both were last seen
_MOST = 1_000
_FIGURES = re.compile(r"\d+")


class Variants:
    """`history` has, for each pair: the last run that showed both, the last that did not, and how many in a row."""

    def __init__(self, history: Mapping[str, list[int]], run: int) -> None:
        self._run = run
        self._known = {name: list(facts) for name, facts in history.items() if run - facts[0] <= _FORGOTTEN}
        self._pages: dict[str, set[str]] = defaultdict(set)

    def learn(self, url: str, edits: list[Edit], takes: list[list[str]]) -> None:
        """Takes the edits that the first answer showed. One that a later answer takes back is a pair of wordings."""
        first, *later = map(Counter, takes)
        for edit in edits:
            is_taken_back = any(
                (not edit.new or lines[edit.new] < first[edit.new])
                and (not edit.old or lines[edit.old] > first[edit.old])
                for lines in later
            )
            if is_taken_back and (name := _name(edit)):
                self._pages[name].add(url)
                for each in (short_hash(name, url), *([name] if len(self._pages[name]) > 1 else [])):
                    self._known[each] = [self._run, 0, 0]

    def is_known(self, url: str, edit: Edit) -> bool:
        return self._facts(url, edit) is not None

    def explains(self, url: str, edit: Edit) -> bool:
        """Takes an edit that asking again left standing. One that stands for long has been made for good."""
        facts = self._facts(url, edit)
        if facts is None:
            return False
        if self._run not in facts[:2]:
            facts[1:] = self._run, facts[2] + 1 if facts[1] == self._run - 1 else 1
        return facts[2] < _SETTLED

    def _facts(self, url: str, edit: Edit) -> list[int] | None:
        name = _name(edit) if self._known else ""
        return (self._known.get(name) or self._known.get(short_hash(name, url))) if name else None

    @property
    def history(self) -> dict[str, list[int]]:
        unsettled = (each for each in self._known.items() if each[1][2] < _SETTLED)
        return dict(sorted(unsettled, key=lambda each: each[1])[-_MOST:])


def _name(edit: Edit) -> str:
    """Empty if a number differs: a price that flickers while servers are updated is told as soon as it holds."""
    old, new = (TARGET.sub("", side) for side in (edit.old, edit.new))
    if old == new or (edit.is_pair and _FIGURES.findall(old) != _FIGURES.findall(new)):
        return ""
    return short_hash(*sorted((old, new)))
