"""What the end of a run means for its site's watches. It is part of the run's own transaction."""

from collections.abc import Mapping

from sqlalchemy import Connection, bindparam, select, update

from webmon.store.outbox import enqueue
from webmon.store.rows import Alert, Outcome
from webmon.store.schema import watches

TOLD_AFTER = 2  # failed runs in a row

_LISTENERS = select(watches.c.id, watches.c.target, watches.c.greeted).where(
    watches.c.site_id == bindparam("site"), watches.c.target != "", ~watches.c.paused
)
_SET_WATCH = update(watches).where(watches.c.id == bindparam("watch"))


def site_alerts(start: str, failed_before: int, outcome: Outcome, why: str) -> list[Alert]:
    if outcome == Outcome.FINISHED:
        return [Alert(start, 0, "site", "")] if failed_before >= TOLD_AFTER else []
    return [Alert(start, 0, "site", why)] if outcome != Outcome.INTERRUPTED and failed_before + 1 == TOLD_AFTER else []


def announce(connection: Connection, site_id: int, run_id: int, finished: bool, has_changes: bool) -> int:
    """Queues a delivery for each subscriber, and gives their number. One with nothing for its subscriber is dropped later."""
    queued = 0
    for watch in connection.execute(_LISTENERS, {"site": site_id}).all():
        greeting = finished and not watch.greeted
        if has_changes or greeting:
            enqueue(connection, watch.target, {"greeting": greeting}, watch.id, run_id)
            queued += 1
        if greeting:
            connection.execute(_SET_WATCH, {"watch": watch.id, "greeted": True})
    return queued


def reschedule(connection: Connection, due_at: Mapping[int, float]) -> None:
    if due_at:
        connection.execute(_SET_WATCH, [{"watch": watch_id, "due_at": at} for watch_id, at in due_at.items()])
