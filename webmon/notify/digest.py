"""What one subscriber is told of one run."""

import re
import unicodedata
from dataclasses import dataclass, replace

from webmon.content.urls import host_of
from webmon.detect.pages import NEWS, Change
from webmon.detect.site_pass import Findings
from webmon.diff.edits import Edit
from webmon.report import text
from webmon.report.model import Report, report_of
from webmon.report.styled import plain, printable
from webmon.store.rows import Alert, ChangeRecord, Outcome, Run
from webmon.store.watches import Subscription


@dataclass(frozen=True)
class Digest:
    report: Report

    @property
    def is_greeting(self) -> bool:
        run = self.report.run
        return run.baseline and run.outcome == Outcome.FINISHED and not run.alerts

    @property
    def subject(self) -> str:
        run = self.report.run
        failing = sum(bool(Alert(*alert).failure) for alert in run.alerts)
        counts = {name: run.counts.get(name, 0) for name in NEWS} | {
            "failing": failing,
            "recovered": len(run.alerts) - failing,
        }
        news = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        return printable(f"{run.name or host_of(run.start)}: {'now watching' if self.is_greeting else news}")

    def text(self) -> str:
        run = self.report.run
        if self.is_greeting:
            return plain([[(f"Now watching {run.start}: {text.counted(run.counts['new'], 'page')}.", "")]])
        return plain(text.for_subscribers(self.report))


def digest_for(
    run: Run, findings: Findings, records: list[ChangeRecord], preferences: Subscription, greeting: bool
) -> Digest | None:
    """Picks from a run what one subscriber asked to hear of. Gives None if that is nothing."""
    only = [re.compile(pattern) for pattern in preferences.only]
    keywords = [_folded(word) for word in preferences.keywords]

    def wanted(url: str, depth: int) -> bool:
        return not 0 < preferences.depth < depth and (not only or any(pattern.search(url) for pattern in only))

    alerts = [
        list(each) for each in map(Alert._make, run.alerts) if each.subject == "site" or wanted(each.url, each.depth)
    ]
    mine = [replace(record, noise=[]) for record in records if wanted(record.url, record.depth)]
    if greeting and (reached := run.arguments["last_depth"]):  # this subscriber is why the run went deeper
        mine = [record for record in mine if run.baseline or record.change != Change.NEW or record.depth <= reached]
    if run.baseline or run.outcome != Outcome.FINISHED:
        kept = []
    else:
        kept = [
            each for record in mine if (each := _with_keywords(record, keywords)) and each.change != Change.UNCHANGED
        ]
    counts = {str(change): sum(record.change == change for record in kept) for change in Change}
    counts["unchanged"] = run.counts.get("unchanged", 0)
    if run.outcome == Outcome.FINISHED and not alerts and not any(counts[change] for change in NEWS):
        if not (greeting or run.baseline):
            return None
        pages = sum(record.change == Change.NEW for record in mine) if run.baseline else sum(run.counts.values())
        return Digest(
            report_of(
                replace(run, baseline=True, alerts=[], counts=dict.fromkeys(counts, 0) | {"new": pages}), Findings(), []
            )
        )
    told = replace(run, counts=run.counts if run.baseline else counts, alerts=alerts)
    return Digest(report_of(told, findings.about({record.url for record in kept}), kept))


def _with_keywords(record: ChangeRecord, keywords: list[str]) -> ChangeRecord | None:
    """A page counts if a line that came or went holds one of the words."""
    if not keywords or record.change == Change.ERROR:
        return record
    return record if any(_mentions(edit, keywords) for edit in record.edits) else None


def _mentions(edit: Edit, keywords: list[str]) -> bool:
    lines = _folded(f"{edit.old}\n{edit.new}")
    return any(word in lines for word in keywords)


def _folded(words: str) -> str:
    return unicodedata.normalize("NFKC", words).casefold()
