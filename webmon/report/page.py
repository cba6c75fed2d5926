"""One page's stored history."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from webmon.content.document import Capture, Document
from webmon.content.fields import field_lines
from webmon.content.filters import Filters
from webmon.content.readers import read_stored
from webmon.detect.pages import Change
from webmon.diff.edits import Edit, diff
from webmon.errors import WebmonError
from webmon.report.styled import Line
from webmon.report.text import VERDICT_STYLES, edit_lines, gist, moment
from webmon.store.history.queries import History
from webmon.store.rows import Run, Version


def _filters_of(run: Run | None) -> Filters:
    given = run.arguments if run else {}
    lists: dict[str, Any] = {
        name: tuple(given.get(name, ())) for name in ("select", "ignore", "ignore_text", "values", "ignore_fields")
    }
    switches = {name: given.get(name, False) for name in ("links_only", "render", "technical")}
    return Filters(**lists, **switches)


class PageHistory:
    def __init__(self, history: History, spellings: list[str], site_id: int | None) -> None:
        found = [(url, site) for url in spellings for site in history.sites_with(url) if site_id in (None, site)]
        if not found:
            raise WebmonError(f"No version of {spellings[0]} is stored.")
        self._history = history
        self.url, site_id = found[0]
        self.versions = history.versions(site_id, self.url)
        self.records = history.page_records(site_id, self.url)
        self.filters = _filters_of(history.latest_run(site_id))

    def events(self) -> Iterator[Line]:
        yield [(self.url, "bold")]
        if self.versions[0].run_id not in self.records:
            yield [(f"  run {self.versions[0].run_id:<6} the oldest version kept", "dim")]
        for run_id, record in self.records.items():
            detail = gist(record.edits) if record.change == Change.CHANGED else record.error
            said = "back" if self.is_back(run_id) else record.change
            yield [
                (f"  run {run_id:<6} {moment(record.checked_at)}  ", ""),
                (f"{said:<8}" if detail else said, VERDICT_STYLES[record.change]),
                (detail, "dim"),
            ]

    def diff(self, since: int | None, until: int | None) -> Iterator[Line]:
        new = self.as_of(until)
        earlier = [version for version in self.versions if version.run_id < new.run_id]
        if since is None and not earlier:
            yield [(f"{self.url} has no version before that of run {new.run_id}.", "")]
            return
        old = earlier[-1] if since is None else self.as_of(since)
        edits = self.between(old, new) or self.with_ignored(old, new)
        yield [
            (self.url, "bold"),
            (f"  run {old.run_id} to run {new.run_id}{'' if edits else ': no difference'}", "dim"),
        ]
        yield from edit_lines(edits)

    def between(self, old: Version, new: Version) -> list[Edit]:
        """A run's own record leaves the noise out. Versions further apart are read as the later one's run read it."""
        record = self.records.get(new.run_id)
        if record and record.change == Change.CHANGED and self.versions.index(new) - self.versions.index(old) == 1:
            return record.edits
        filters = self.filters_of(new)
        return diff(self.document(old, filters), self.document(new, filters))

    def filters_of(self, version: Version) -> Filters:
        run = self._history.run(version.run_id)
        return _filters_of(run) if run else self.filters

    def with_ignored(self, old: Version, new: Version) -> list[Edit]:
        """As `between`, and with what the ignore rules leave out."""
        filters = self.filters_of(new)
        if not (filters.ignore or filters.ignore_text):
            return self.between(old, new)
        lenient = replace(filters, ignore=(), ignore_text=())
        return diff(self.document(old, lenient), self.document(new, lenient))

    def is_back(self, run_id: int) -> bool:
        """Whether that run found the page again after it had gone."""
        return self.records[run_id].change == Change.NEW and self.versions[0].run_id < run_id

    def lines(self, run_id: int | None) -> list[str]:
        return self.document(self.as_of(run_id)).lines

    def capture(self, run_id: int | None) -> Capture:
        return self._history.capture(self.as_of(run_id))

    def as_of(self, run_id: int | None) -> Version:
        versions = [version for version in self.versions if run_id is None or version.run_id <= run_id]
        if not versions:
            raise WebmonError(f"No version of {self.url} is as old as run {run_id}.")
        return versions[-1]

    def document(self, version: Version, filters: Filters | None = None) -> Document:
        document = read_stored(self._history.capture(version), self.filters if filters is None else filters)
        return document.with_fields(field_lines(version.results.values)) if version.results.hooks else document
