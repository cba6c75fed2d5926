"""A run's changes in the order in which people read them."""

from dataclasses import dataclass, replace
from typing import Any

from webmon.detect.pages import NEWS, Change
from webmon.detect.site_pass import Findings
from webmon.detect.sitewide import SITEWIDE_PAGES, SitewideChange
from webmon.diff.edits import Edit, added_lines, removed_lines
from webmon.report.rows import in_brief
from webmon.store.history import History
from webmon.store.rows import Alert, ChangeRecord, Run

_ORDER = {Change.CHANGED.value: 0, Change.NEW.value: 1, Change.GONE.value: 2}


@dataclass(frozen=True)
class Restless:
    """A place that differs on nearly every run."""

    edit: Edit
    urls: list[str]


@dataclass(frozen=True)
class Report:
    run: Run
    sitewide: list[SitewideChange]
    pages: list[ChangeRecord]  # each with its own edits only
    restless: list[Restless]
    errors: list[ChangeRecord]
    noisy: list[ChangeRecord]


def build_report(history: History, run: Run, whole_pages: bool = True) -> Report:
    """Without `whole_pages`, the text of new and gone pages is left out."""
    records = [
        record if whole_pages or record.change == Change.CHANGED else replace(record, edits=[])
        for record in history.records(run.id)
    ]
    return report_of(run, history.findings(run.id), records)


def report_of(run: Run, findings: Findings, records: list[ChangeRecord]) -> Report:
    changed = [record for record in records if record.change == Change.CHANGED]
    own = {
        record.url: [edit for edit in findings.own_edits(record.url, record.title, record.edits) if not edit.rule]
        for record in changed
    }
    restless: dict[tuple[str, str], Restless] = {}
    for record in changed:
        for key, edit in {(edit.rule, in_brief(edit)): edit for edit in record.edits if edit.rule}.items():
            restless.setdefault(key, Restless(edit, [])).urls.append(record.url)
    pages = [
        replace(record, edits=own[record.url]) if record.url in own else record
        for record in records
        if record.change in NEWS and own.get(record.url) != []
    ]
    return Report(
        run=run,
        sitewide=findings.sitewide,
        pages=sorted(pages, key=lambda record: _ORDER[record.change]),
        restless=list(restless.values()),
        errors=[record for record in records if record.change == Change.ERROR],
        noisy=[record for record in records if record.noise],
    )


def as_json(report: Report) -> dict[str, Any]:
    run = report.run
    pages = {page.url: (page.change, [*page.edits]) for page in report.pages}
    sitewide = [(change.edits, change.urls) for change in report.sitewide]
    for place in report.restless:  # last, and folded like any other edit
        if len(place.urls) >= SITEWIDE_PAGES:
            sitewide.append(([place.edit], place.urls))
            continue
        for url in place.urls:
            pages.setdefault(url, (Change.CHANGED, []))[1].append(place.edit)
    return {
        "run": run.id,
        "site": run.start,
        "outcome": run.outcome,
        "counts": run.counts or dict.fromkeys(Change, 0),
        "sitewide": [{**_lines(edits), "pages": len(urls), "urls": urls} for edits, urls in sitewide],
        "pages": [{"url": url, "change": change, **_lines(edits)} for url, (change, edits) in pages.items()],
        "errors": [{"url": page.url, "error": page.error} for page in report.errors],
        "restless": [
            {"line": place.edit.new, "rule": place.edit.rule, "urls": place.urls} for place in report.restless
        ],
        "noise": [{"url": page.url, **vars(noise)} for page in report.noisy for noise in page.noise],
        "notes": run.notes,
        "baseline": run.baseline,
        "alerts": [
            {
                "url": each.url,
                "subject": each.subject,
                "state": "failing" if each.failure else "recovered",
                "error": each.failure or None,
            }
            for each in map(Alert._make, run.alerts)
        ],
    }


def _lines(edits: list[Edit]) -> dict[str, list[str]]:
    return {"added": added_lines(edits), "removed": removed_lines(edits)}
