"""One run's hold on the store. Rows are staged as it goes, and count only once it is published."""

import time
from collections.abc import Collection
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, Table, delete, except_, insert, select, update

from webmon.content.document import Capture
from webmon.errors import WebmonError
from webmon.store.database import Database
from webmon.store.rows import ChangeRecord, Outcome, PageState, Site, State, pack, pack_detail, unpack
from webmon.store.schema import bodies, changes, pages, runs, sites, staged_pages, versions

_BATCH_ROWS = 1_000
_BATCH_BYTES = 4_000_000
_STATE_FIELDS = [each.name for each in fields(PageState)]


class Staging:
    def __init__(self, database: Database, start: str, name: str, arguments: dict[str, Any]) -> None:
        self._database = database
        key = f"name:{name}" if name else start
        with database.writing() as connection:
            site_id = connection.scalar(select(sites.c.id).where(sites.c.key == key))
            if site_id is None:
                created = insert(sites).values(key=key, start=start, name=name, memory={})
                site_id = connection.execute(created.returning(sites.c.id)).scalar_one()
        lock = database.lock(f"site-{site_id}")
        if lock is None:
            raise WebmonError(f"Another run of {name or start} is still going; try again when it has ended.")
        self._lock = lock
        try:
            self._begin(site_id, start, arguments)
        except WebmonError:
            lock.release()
            raise
        self._rows: dict[Table, list[dict[str, Any]]] = {staged_pages: [], versions: [], changes: []}
        self._bodies: dict[str, bytes] = {}
        self._bytes = 0
        self._displaces = False

    def _begin(self, site_id: int, start: str, arguments: dict[str, Any]) -> None:
        with self._database.writing() as connection:
            row = connection.execute(select(sites).where(sites.c.id == site_id)).one()
            mine = runs.c.site_id == site_id
            self.baseline = not row.memory
            if row.start != start and not self.baseline:
                raise WebmonError(f"The name {row.name} belongs to {row.start}; choose another name for {start}.")
            self.site = Site(site_id, start, row.name, row.memory)
            # We hold the site's lock, so any run that still seems to be going was killed.
            for dead in connection.scalars(select(runs.c.id).where(mine, runs.c.outcome == Outcome.RUNNING)).all():
                self._discard(connection, dead)
                connection.execute(update(runs).where(runs.c.id == dead).values(outcome=Outcome.INTERRUPTED))
            begun = insert(runs).values(
                site_id=site_id,
                started_at=time.time(),
                outcome=Outcome.RUNNING,
                baseline=self.baseline,
                arguments=arguments,
                counts={},
                notes=[],
                record_due=False,
                pruned=False,
            )
            self.run_id: int = connection.execute(begun.returning(runs.c.id)).scalar_one()

    def watched(self) -> dict[str, int]:
        """The depth of every page and redirect that is being watched."""
        wanted = select(pages.c.url, pages.c.depth).where(
            pages.c.site_id == self.site.id, pages.c.state.in_([State.LIVE, State.ALIAS])
        )
        with self._database.reading() as connection:
            return {row.url: row.depth for row in connection.execute(wanted)}

    def states(self, urls: Collection[str]) -> dict[str, PageState]:
        if self.baseline:
            return {}
        wanted = select(*(pages.c[name] for name in _STATE_FIELDS))
        wanted = wanted.where(pages.c.site_id == self.site.id, pages.c.url.in_(urls))
        with self._database.reading() as connection:
            return {row[0]: PageState(*row) for row in connection.execute(wanted)}

    def capture(self, page: PageState) -> Capture:
        with self._database.reading() as connection:
            return Capture(page.url, page.status, page.content_type, load_body(connection, self.site.id, page.digest))

    def stage_page(self, page: PageState) -> None:
        self._stage(staged_pages, {"site_id": self.site.id} | {name: getattr(page, name) for name in _STATE_FIELDS})

    def stage_body(self, capture: Capture, displaces: bool) -> None:
        self._bodies[capture.digest] = data = pack(capture.body)
        self._bytes += len(data)
        self._displaces |= displaces

    def stage_version(self, page: PageState) -> None:
        kept = ("url", "status", "content_type", "digest", "checksum", "results")
        row = {name: getattr(page, name) for name in kept}
        self._stage(versions, {"run_id": self.run_id, "site_id": self.site.id, **row})

    def stage_change(self, record: ChangeRecord) -> None:
        row = {name: getattr(record, name) for name in ("url", "change", "checked_at", "depth", "title", "error")}
        detail = pack_detail(record.edits, record.noise)
        self._bytes += len(detail or b"")
        self._stage(changes, {"run_id": self.run_id, "detail": detail, **row})

    def _stage(self, table: Table, row: dict[str, Any]) -> None:
        self._rows[table].append(row)
        if len(self._rows[table]) >= _BATCH_ROWS or self._bytes >= _BATCH_BYTES:
            with self._database.writing() as connection:
                self._flush(connection)

    def _flush(self, connection: Connection) -> None:
        if self._bodies:
            stored = select(bodies.c.digest).where(bodies.c.site_id == self.site.id, bodies.c.digest.in_(self._bodies))
            for digest in connection.scalars(stored).all():
                del self._bodies[digest]
        fresh = [{"site_id": self.site.id, "digest": digest, "data": data} for digest, data in self._bodies.items()]
        for table, rows in [(bodies, fresh), *self._rows.items()]:
            if rows:
                connection.execute(insert(table), rows)
                rows.clear()
        self._bodies, self._bytes = {}, 0

    def publish(self, counts: dict[str, int], notes: list[str], memory: dict[str, Any], has_news: bool) -> None:
        """Makes everything that was staged the baseline, at one stroke."""
        staged = staged_pages.c.site_id == self.site.id
        with self._database.writing() as connection:
            self._flush(connection)
            replaced = pages.c.url.in_(select(staged_pages.c.url).where(staged))
            connection.execute(delete(pages).where(pages.c.site_id == self.site.id, replaced))
            connection.execute(insert(pages).from_select(list(pages.c), select(staged_pages).where(staged)))
            connection.execute(delete(staged_pages).where(staged))
            connection.execute(
                update(sites).where(sites.c.id == self.site.id).values(memory=memory, start=self.site.start)
            )
            self._end(connection, Outcome.FINISHED, counts=counts, notes=notes, record_due=has_news)
            if self._displaces:
                drop_unused_bodies(connection, self.site.id)

    def abandon(self, outcome: Outcome, counts: dict[str, int], notes: list[str]) -> None:
        """Moves no baseline. A site that is down keeps its errors, and which pages served junk."""
        with self._database.writing() as connection:
            if outcome == Outcome.DOWN:
                self._flush(connection)
                junk = select(staged_pages.c.url).where(staged_pages.c.site_id == self.site.id, staged_pages.c.suspect)
                mine = pages.c.site_id == self.site.id
                connection.execute(update(pages).where(mine, pages.c.url.in_(junk)).values(suspect=True))
            self._discard(connection, self.run_id, keep_errors=outcome == Outcome.DOWN)
            self._end(connection, outcome, counts=counts, notes=notes)

    def release(self) -> None:
        self._lock.release()

    def _end(self, connection: Connection, outcome: Outcome, **values: Any) -> None:
        ended = update(runs).where(runs.c.id == self.run_id)
        connection.execute(ended.values(outcome=outcome, ended_at=time.time(), **values))

    def _discard(self, connection: Connection, run_id: int, keep_errors: bool = False) -> None:
        connection.execute(delete(staged_pages).where(staged_pages.c.site_id == self.site.id))
        connection.execute(delete(versions).where(versions.c.run_id == run_id))
        records = delete(changes).where(changes.c.run_id == run_id)
        connection.execute(records.where(changes.c.error == "") if keep_errors else records)
        drop_unused_bodies(connection, self.site.id)


def load_body(connection: Connection, site_id: int, digest: str) -> bytes:
    data = connection.scalar(select(bodies.c.data).where(bodies.c.site_id == site_id, bodies.c.digest == digest))
    if data is None:
        raise WebmonError("The database is damaged: a stored page is missing.")
    return unpack(data)


def drop_unused_bodies(connection: Connection, site_id: int) -> int:
    """Only for the holder of the site's lock."""
    unused = except_(*(select(table.c.digest).where(table.c.site_id == site_id) for table in (bodies, pages, versions)))
    return connection.execute(delete(bodies).where(bodies.c.site_id == site_id, bodies.c.digest.in_(unused))).rowcount
