"""Searches the changes through the database's full-text index.

A run is indexed after it has ended, by whoever searches or by `webmon serve`, so that a crawl pays nothing for it.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, FromClause, exists, insert, select, update

from webmon.content.search_terms import search_terms, terms_of
from webmon.detect.pages import NEWS
from webmon.store.database import Database
from webmon.store.history.queries import record_of_row
from webmon.store.rows import ChangeRecord, Outcome
from webmon.store.schema import changes, passages, runs

_PASSAGE, _OVERLAP = 4_000, 32  # terms; PostgreSQL indexes no text of over a megabyte
_RUNS_AT_ONCE = 50
_UNINDEXED = select(runs.c.id).where(~runs.c.indexed, runs.c.outcome != Outcome.RUNNING).order_by(runs.c.id)


@dataclass(frozen=True)
class Found:
    run_id: int
    site_id: int
    record: ChangeRecord


class Search:
    def __init__(self, database: Database) -> None:
        self._database = database

    def catch_up(self, seconds: float) -> bool:
        """Indexes runs for about so long, the oldest first. Says whether any are left."""
        deadline = time.monotonic() + seconds
        while True:
            with self._database.reading() as connection:
                waiting = list(connection.scalars(_UNINDEXED.limit(_RUNS_AT_ONCE)))
            if not waiting or time.monotonic() > deadline:
                return bool(waiting)
            with self._database.writing() as connection:
                for run_id in waiting:
                    _index(connection, run_id)
                    if time.monotonic() > deadline:
                        break

    def find(self, query: str, offset: int, limit: int) -> list[Found]:
        """The changes that hold every word and quoted phrase, newest first."""
        phrases = sorted(search_terms(query), key=len, reverse=True)
        if not phrases:
            return []
        other = passages.alias()
        same = other.c.run_id == passages.c.run_id, other.c.url == passages.c.url
        wanted = select(*passages.c["id", "run_id", "url"]).where(
            _holds(passages, phrases[0]),
            *(exists().where(*same, _holds(other, phrase)) for phrase in phrases[1:]),
            ~exists().where(*same, other.c.id < passages.c.id, _holds(other, phrases[0])),
        )
        page = self._database.backend.with_terms(wanted, phrases[0].split()).offset(offset).limit(limit).subquery()
        listed = page.join(changes, (page.c.run_id == changes.c.run_id) & (page.c.url == changes.c.url)).join(
            runs, runs.c.id == page.c.run_id
        )
        found = select(changes, runs.c.site_id).select_from(listed)
        with self._database.reading() as connection:
            rows = connection.execute(found.order_by(page.c.id.desc())).all()
        return [Found(row.run_id, row.site_id, record_of_row(row, detail=True)) for row in rows]


def _holds(table: FromClause, phrase: str) -> ColumnElement[bool]:
    return table.c.terms.contains(f" {phrase}")


def _index(connection: Connection, run_id: int) -> None:
    if not connection.execute(update(runs).where(runs.c.id == run_id, ~runs.c.indexed).values(indexed=True)).rowcount:
        return  # another process has done it
    of_news = ~runs.c.baseline, ~runs.c.pruned, runs.c.outcome == Outcome.FINISHED, changes.c.change.in_(NEWS)
    for rows in connection.execute(select(changes).join(runs).where(runs.c.id == run_id, *of_news)).partitions(200):
        found = [
            {"run_id": run_id, "url": row.url, "terms": terms}
            for row in rows
            for terms in _passages(record_of_row(row, detail=True))
        ]
        connection.execute(insert(passages), found)


def _passages(record: ChangeRecord) -> Iterator[str]:
    terms = terms_of(
        "\n".join([record.url, record.title, *(side for edit in record.edits for side in (edit.old, edit.new))])
    )
    return (" " + " ".join(terms[at : at + _PASSAGE + _OVERLAP]) for at in range(0, len(terms) or 1, _PASSAGE))
