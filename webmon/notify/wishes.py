"""Which of a run's stories and alerts one subscriber has asked to hear of."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from webmon.notify.conditions import parse_conditions
from webmon.runtime.patterns import compile_pattern
from webmon.store.people.subscriptions import Preferences
from webmon.store.rows import ACTED, Alert, ChangeRecord, Run
from webmon.store.runs.value_recorder import VALUE
from webmon.stories.story import Story


class Wishes:
    def __init__(self, preferences: Preferences, run: Run, records: Iterable[ChangeRecord]) -> None:
        self.conditions = parse_conditions(preferences.conditions)
        named = [each.partition("=")[0].strip() for each in run.arguments.get("values", ())]
        self._values = {VALUE + name.casefold() for name in (*named, *(each.name for each in self.conditions))}
        self._depth = preferences.depth
        self._only = [compile_pattern("only", pattern) for pattern in preferences.only]
        self._keywords = [_folded(word) for word in preferences.keywords]
        self._depths = {record.url: record.depth for record in records}

    def follows(self, url: str, depth: int | None = None) -> bool:
        depth = self._depths.get(url, 0) if depth is None else depth
        return not 0 < self._depth < depth and (not self._only or any(each.is_in(url) for each in self._only))

    def hears_of(self, alert: Alert) -> bool:
        """Product data that a site no longer gives is a failure only to those who have a condition on it."""
        if alert.subject.startswith(VALUE) and alert.subject.casefold() not in self._values:
            return False
        return alert.is_of_the_site or alert.subject == ACTED or self.follows(alert.url, alert.depth)

    def narrowed(self, story: Story) -> Story | None:
        """A story counts if it concerns a page that is followed, and a line that came or went holds a keyword."""
        if not any(map(self.follows, story.concerns)):
            return None
        lines = (
            _folded("\n".join([story.headline, *(f"{edit.old}\n{edit.new}" for edit in story.edits)]))
            if self._keywords
            else ""
        )
        if self._keywords and not any(word in lines for word in self._keywords):
            return None
        return replace(story, also=list(filter(self.follows, story.also)), in_passing=0)


def _folded(words: str) -> str:
    return unicodedata.normalize("NFKC", words).casefold()
