"""What one subscriber is told of one run."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace

from webmon.content.urls import host_of
from webmon.detect.pages import Change
from webmon.detect.sitewide import Findings
from webmon.detect.stories.story import Story
from webmon.report import text
from webmon.report.model import Report
from webmon.report.styled import plain, printable
from webmon.store.rows import Alert, ChangeRecord, Outcome
from webmon.store.watches import Subscription


@dataclass(frozen=True)
class Digest:
    report: Report
    untold_minor: int = 0  # since the subscriber's last message
    is_filtered: bool = False

    @property
    def is_greeting(self) -> bool:
        run = self.report.run
        return run.baseline and run.outcome == Outcome.FINISHED and not run.alerts

    @property
    def subject(self) -> str:
        run, stories = self.report.run, self.report.stories
        failing = sum(bool(Alert(*alert).failure) for alert in run.alerts)
        others = {"more": len(stories[1:]), "failing": failing, "recovered": len(run.alerts) - failing}
        said = ", ".join(f"{count:,} {name}" for name, count in others.items() if count)
        if stories:
            said = f"{stories[0].headline} ({said})" if said else stories[0].headline
        return printable(f"{run.name or host_of(run.start)}: {'now watching' if self.is_greeting else said}")

    @property
    def closing(self) -> str:
        """Says that the stories are all there is."""
        if not self.report.stories:
            return ""
        rest = "Nothing else that you follow changed" if self.is_filtered else "Nothing else changed"
        minor = f", but for {text.counted(self.untold_minor, 'minor change')} since your last message"
        return f"{rest}{minor if self.untold_minor else ''}."

    def text(self) -> str:
        run = self.report.run
        if self.is_greeting:
            return plain([[(f"Now watching {run.start}: {text.counted(run.counts['new'], 'page')}.", "")]])
        return plain(text.for_subscribers(self.report, self.closing))


class _Wishes:
    def __init__(self, preferences: Subscription, records: list[ChangeRecord]) -> None:
        self._depth = preferences.depth
        self._only = [re.compile(pattern) for pattern in preferences.only]
        self._keywords = [_folded(word) for word in preferences.keywords]
        self._depths = {record.url: record.depth for record in records}

    def follows(self, url: str, depth: int | None = None) -> bool:
        depth = self._depths.get(url, 0) if depth is None else depth
        return not 0 < self._depth < depth and (not self._only or any(each.search(url) for each in self._only))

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


def digest_for(
    whole: Report, preferences: Subscription, greeting: bool, earlier_minor: Callable[[], list[Story]] = list
) -> Digest | None:
    """Picks from a run what one subscriber asked to hear of. Gives None if that is nothing."""
    run, wishes = whole.run, _Wishes(preferences, whole.records)
    alerts = [
        list(each)
        for each in map(Alert._make, run.alerts)
        if each.subject == "site" or wishes.follows(each.url, each.depth)
    ]
    mine = [replace(record, noise=[]) for record in whole.records if wishes.follows(record.url)]
    stories = list(filter(None, map(wishes.narrowed, whole.stories)))
    told = [story for story in stories if preferences.minor or not story.minor]
    if run.outcome == Outcome.FINISHED and not (alerts or told):
        if not (greeting or run.baseline):
            return None
        pages = sum(record.change == Change.NEW for record in mine) if run.baseline else sum(run.counts.values())
        first = replace(run, baseline=True, alerts=[], counts=dict.fromkeys(map(str, Change), 0) | {"new": pages})
        return Digest(Report(first, [], Findings(), []))
    in_stories = {url for story in told for url in story.pages}
    is_whole = run.outcome == Outcome.FINISHED and not run.baseline
    kept = [record for record in mine if is_whole and (record.url in in_stories or record.change == Change.ERROR)]
    counts = {str(change): sum(record.change == change for record in kept) for change in Change}
    counts["unchanged"] = run.counts.get("unchanged", 0)
    shown = replace(run, counts=run.counts if run.baseline else counts, alerts=alerts)
    earlier = [] if preferences.minor or greeting else earlier_minor()
    return Digest(
        Report(shown, told, whole.findings.about({record.url for record in kept}), kept),
        len(stories) - len(told) + sum(wishes.narrowed(story) is not None for story in earlier),
        is_filtered=bool(preferences.only or preferences.keywords) or len(stories) < len(whole.stories),
    )


def _folded(words: str) -> str:
    return unicodedata.normalize("NFKC", words).casefold()
