"""The sender's state: its engines, and its document roots as last scanned."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, delete, func, insert, select, update

from webmon.store.database import Database
from webmon.store.people.outbox import enqueue
from webmon.store.rows import Delivered
from webmon.store.schema import deliveries, engines, files

FileState = tuple[str, str]  # a stamp of its size and times, and the digest of its content


@dataclass(frozen=True)
class Engine:
    url: str
    target: str
    only: list[str]
    bases: list[str]


class Engines:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Engine]:
        with self._database.reading() as connection:
            return [Engine(*row) for row in connection.execute(select(engines).order_by(engines.c.url))]

    def register(self, url: str, target: str, only: list[str]) -> None:
        """An engine that is there keeps its position, and what waits for it goes to its new target."""
        with self._database.writing() as connection:
            before = connection.scalar(select(engines.c.target).where(engines.c.url == url))
            if before is None:
                connection.execute(insert(engines).values(url=url, target=target, only=only, bases=[]))
                return
            if target == f"rup+{url}":  # no token or key was given, so the present one stays
                target = before
            connection.execute(update(engines).where(engines.c.url == url).values(target=target, only=only))
            theirs = (deliveries.c.target == before, deliveries.c.subscription_id.is_(None))
            connection.execute(update(deliveries).where(*theirs).values(target=target))

    def unregister(self, engine: Engine) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(engines).where(engines.c.url == engine.url))
            theirs = (deliveries.c.target == engine.target, deliveries.c.subscription_id.is_(None))
            connection.execute(delete(deliveries).where(*theirs, deliveries.c.state != Delivered.SENT))

    def files_under(self, base: str) -> dict[str, FileState]:
        with self._database.reading() as connection:
            rows = connection.execute(select(files).where(func.substr(files.c.url, 1, len(base)) == base))
            return {url: (stamp, digest) for url, stamp, digest in rows}

    def commit_scan(
        self,
        base: str,
        fresh: Mapping[str, FileState],
        stale: Collection[str],
        payloads: list[tuple[Engine, list[dict[str, Any]]]],
    ) -> None:
        """The files' new state and the deliveries that announce it, together."""
        with self._database.writing() as connection:
            if stale:
                connection.execute(
                    delete(files).where(files.c.url == bindparam("stale")), [{"stale": url} for url in stale]
                )
            if fresh:
                connection.execute(
                    insert(files),
                    [{"url": url, "stamp": stamp, "digest": digest} for url, (stamp, digest) in fresh.items()],
                )
            for engine, batches in payloads:
                for payload in batches:
                    enqueue(connection, engine.target, payload)
                if base not in engine.bases:
                    connection.execute(
                        update(engines).where(engines.c.url == engine.url).values(bases=[*engine.bases, base])
                    )
