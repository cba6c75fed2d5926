"""The queue of deliveries. A row is marked sent only after it was accepted."""

import time
import uuid
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from webmon.store.database import Database
from webmon.store.rows import Delivered
from webmon.store.schema import deliveries


@dataclass(frozen=True)
class Delivery:
    number: int  # gives the order
    id: str  # stays the same through every attempt
    target: str
    watch_id: int | None
    run_id: int | None
    payload: dict[str, Any]
    state: str
    attempts: int
    created_at: float
    next_attempt_at: float
    last_error: str


def enqueue(
    connection: Connection, target: str, payload: dict[str, Any], watch_id: int | None = None, run_id: int | None = None
) -> None:
    now = time.time()
    row = {
        "id": f"msg_{uuid.uuid4().hex}",
        "target": target,
        "watch_id": watch_id,
        "run_id": run_id,
        "payload": payload,
    }
    fresh = {"state": Delivered.WAITING, "attempts": 0, "created_at": now, "next_attempt_at": now, "last_error": ""}
    connection.execute(insert(deliveries), row | fresh)


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def waiting_targets(self, due_only: bool) -> list[str]:
        """A target's deliveries go in their order, so the ones behind a failure wait with it."""
        waiting = (
            select(deliveries.c.target).where(deliveries.c.state == Delivered.WAITING).group_by(deliveries.c.target)
        )
        if due_only:
            waiting = waiting.having(func.min(deliveries.c.next_attempt_at) <= time.time())
        with self._database.reading() as connection:
            return list(connection.scalars(waiting))

    def listed(self, *states: str, target: str | None = None) -> list[Delivery]:
        wanted = select(deliveries).where(deliveries.c.state.in_(states)).order_by(deliveries.c.number)
        with self._database.reading() as connection:
            return [
                Delivery(*row)
                for row in connection.execute(wanted if target is None else wanted.where(deliveries.c.target == target))
            ]

    def latest(self, states: list[Delivered], offset: int, limit: int) -> list[Delivery]:
        wanted = select(deliveries).where(deliveries.c.state.in_(states)).order_by(deliveries.c.number.desc())
        with self._database.reading() as connection:
            return [Delivery(*row) for row in connection.execute(wanted.offset(offset).limit(limit))]

    def last_run_told(self, watch_id: int) -> int:
        told = (deliveries.c.watch_id == watch_id, deliveries.c.state == Delivered.SENT)
        with self._database.reading() as connection:
            return connection.scalar(select(func.max(deliveries.c.run_id)).where(*told)) or 0

    def retry(self, delivery_id: str) -> bool:
        """False if there is no such delivery, or it has been sent."""
        unsent = update(deliveries).where(deliveries.c.id == delivery_id, deliveries.c.state != Delivered.SENT)
        with self._database.writing() as connection:
            return bool(
                connection.execute(unsent.values(state=Delivered.WAITING, next_attempt_at=time.time())).rowcount
            )

    def record_attempt(self, delivery: Delivery, state: Delivered, error: str = "", retry_at: float = 0) -> None:
        values = {"state": state, "attempts": delivery.attempts + 1, "last_error": error, "next_attempt_at": retry_at}
        with self._database.writing() as connection:
            connection.execute(update(deliveries).where(deliveries.c.number == delivery.number).values(values))

    def postpone(self, behind: list[Delivery], until: float) -> None:
        with self._database.writing() as connection:
            for delivery in behind:
                connection.execute(
                    update(deliveries).where(deliveries.c.number == delivery.number).values(next_attempt_at=until)
                )

    def drop(self, delivery: Delivery) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(deliveries).where(deliveries.c.number == delivery.number))

    def revive_failed(self) -> None:
        with self._database.writing() as connection:
            failed = update(deliveries).where(deliveries.c.state == Delivered.FAILED)
            connection.execute(failed.values(state=Delivered.WAITING, next_attempt_at=time.time()))
