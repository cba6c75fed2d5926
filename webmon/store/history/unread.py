"""Which news stories the operator has looked at."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import func, select, update

from webmon.store.database import Database
from webmon.store.schema import runs


class Tally(NamedTuple):
    stories: int
    sites: int  # that have them
    until: float  # when the last of their runs ended


class Unread:
    def __init__(self, database: Database) -> None:
        self._database = database

    def tally(self, site_id: int | None = None) -> Tally:
        counts = select(func.sum(runs.c.unread), func.count(runs.c.site_id.distinct()), func.max(runs.c.ended_at))
        chosen = [runs.c.unread > 0, ~runs.c.pruned, *([runs.c.site_id == site_id] if site_id else [])]
        with self._database.reading() as connection:
            return Tally._make(each or 0 for each in connection.execute(counts.where(*chosen)).one())

    def mark_all(self, site_id: int | None, until: float | None) -> None:
        chosen = [runs.c.site_id == site_id] if site_id else []
        chosen += [] if until is None else [runs.c.ended_at <= until]
        with self._database.writing() as connection:
            connection.execute(update(runs).where(runs.c.unread > 0, *chosen).values(unread=0, read=None))

    def mark(self, run_id: int, numbers: Collection[int]) -> None:
        """Takes the numbers of the news stories that were shown."""
        ours = select(runs.c.unread, runs.c.read).where(runs.c.id == run_id, runs.c.unread > 0)
        with self._database.reading() as connection:
            if not (numbers and connection.execute(ours).first()):
                return
        with self._database.writing() as connection:
            for unread, read in connection.execute(ours.with_for_update()).all():
                fresh = set(numbers).difference(read or ())
                left = max(0, unread - len(fresh))
                kept = sorted(fresh.union(read or ())) if left else None
                connection.execute(update(runs).where(runs.c.id == run_id).values(unread=left, read=kept))
