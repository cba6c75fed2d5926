"""The history of a site's values: a row for the first reading of each on a page, and for each change."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, func, select

from webmon.content.values.reading import Reading
from webmon.detect.memory import PageMemory
from webmon.detect.pages import State
from webmon.store.database import Database
from webmon.store.rows import Outcome, storable
from webmon.store.schema import pages, readings, runs


@dataclass(frozen=True)
class ValueChange:
    url: str
    name: str
    run_id: int
    at: float
    page: str  # what the page was called
    reading: Reading
    before: Reading | None
    numbers: tuple[Reading, ...] = ()  # the earlier readings that had one, for a run's changes; they are not stored

    def as_row(self, site_id: int) -> dict[str, Any]:
        stored = {name: value for name, value in vars(self).items() if name in readings.c}
        return stored | {"site_id": site_id, "page": storable(self.page)}

    @classmethod
    def of_row(cls, row: Row[Any]) -> "ValueChange":
        before = Reading(*row.before) if row.before else None
        return cls(row.url, row.name, row.run_id, row.at, row.page, Reading(*row.reading), before)


def of_site(site_id: int) -> tuple[ColumnElement[bool], ...]:
    """A run that is still going, or was killed, may have staged rows."""
    unfinished = select(runs.c.id).where(runs.c.site_id == site_id, runs.c.outcome == Outcome.RUNNING)
    return readings.c.site_id == site_id, readings.c.run_id.not_in(unfinished)


class Readings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def _changes(self, query: Select[Any]) -> Iterator[ValueChange]:
        with self._database.reading() as connection:
            yield from map(ValueChange.of_row, connection.execute(query))

    def of_run(self, site_id: int, run_id: int) -> list[ValueChange]:
        of_it = readings.c.run_id == run_id
        changed = select(readings.c.url).where(of_it)
        earlier = select(readings).where(*of_site(site_id), readings.c.run_id < run_id, readings.c.url.in_(changed))
        numbers = defaultdict(list)
        for each in self._changes(earlier.order_by(readings.c.run_id)):
            if each.reading.number is not None:
                numbers[each.url, each.name].append(each.reading)
        changes = self._changes(select(readings).where(of_it).order_by(*readings.c["url", "name"]))
        return [replace(each, numbers=tuple(numbers[each.url, each.name])) for each in changes]

    def history(
        self, site_id: int, offset: int = 0, limit: int | None = None, url: str | None = None, name: str | None = None
    ) -> Iterator[ValueChange]:
        """The oldest first."""
        chosen = (readings.c[column] == value for column, value in (("url", url), ("name", name)) if value)
        wanted = select(readings).where(*of_site(site_id), *chosen).order_by(*readings.c["run_id", "url", "name"])
        return self._changes(wanted.offset(offset).limit(limit))

    def last_of_page(self, site_id: int, url: str) -> dict[str, Reading]:
        return {change.name: change.reading for change in self.history(site_id, url=url)}

    def current(self, site_id: int) -> list[tuple[ValueChange, int, bool]]:
        """The last change of each value that a live page has, with the page's depth, and whether it still matches."""
        last = select(readings.c.url, readings.c.name, func.max(readings.c.run_id).label("run_id"))
        latest = last.where(*of_site(site_id)).group_by(readings.c.url, readings.c.name).subquery()
        wanted = (
            select(readings, pages.c.depth, pages.c.memory)
            .join(
                latest,
                (readings.c.url == latest.c.url)
                & (readings.c.name == latest.c.name)
                & (readings.c.run_id == latest.c.run_id),
            )
            .join(pages, (pages.c.site_id == readings.c.site_id) & (pages.c.url == readings.c.url))
            .where(readings.c.site_id == site_id, pages.c.state == State.LIVE)
            .order_by(readings.c.url, readings.c.name)
        )
        with self._database.reading() as connection:
            found = ((row, PageMemory.load(row.memory)) for row in connection.execute(wanted))
            return [
                (ValueChange.of_row(row), row.depth, row.name not in memory.lost_values)
                for row, memory in found
                if row.name in memory.values
            ]
