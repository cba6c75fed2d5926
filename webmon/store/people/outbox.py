"""The queue of deliveries. A row is marked sent only after it was accepted."""

import time
import uuid
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select, update

from webmon.store.database import Database
from webmon.store.rows import Delivered
from webmon.store.schema import deliveries, sites, subscriptions, watches
from webmon.store.watches.queries import due_by

_FURTHEST = 90_000  # seconds; an attempt that is further ahead was planned under a wrong clock
_ROOM = 250_000  # bytes
_SOON = 120  # seconds

_OF_ITS_SITE = watches.c.site_id == subscriptions.c.site_id
# What is queued for a paused subscriber, or of a paused watch, waits until they are resumed.
HELD = exists().where(
    subscriptions.c.id == deliveries.c.subscription_id, _OF_ITS_SITE, subscriptions.c.paused | watches.c.paused
)
_READY = (deliveries.c.state == Delivered.WAITING) & ~HELD


@dataclass(frozen=True)
class Delivery:
    number: int  # gives the order
    id: str  # stays the same through every attempt
    target: str
    subscription_id: int | None
    run_id: int | None
    payload: dict[str, Any]
    state: str
    attempts: int
    created_at: float
    next_attempt_at: float
    last_error: str

    @property
    def is_due(self) -> bool:
        return not 0 < self.next_attempt_at - time.time() < _FURTHEST


def enqueue(
    connection: Connection,
    target: str,
    payload: dict[str, Any],
    subscription_id: int | None = None,
    run_id: int | None = None,
) -> None:
    now = time.time()
    row = {
        "id": f"msg_{uuid.uuid4().hex}",
        "target": target,
        "subscription_id": subscription_id,
        "run_id": run_id,
        "payload": payload,
    }
    fresh = {"state": Delivered.WAITING, "attempts": 0, "created_at": now, "next_attempt_at": now, "last_error": ""}
    connection.execute(insert(deliveries), row | fresh)


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def waiting_targets(self, due_only: bool) -> list[str]:
        waiting, now = select(deliveries.c.target).where(_READY).distinct(), time.time()
        if due_only:
            waiting = waiting.where(
                (deliveries.c.next_attempt_at <= now) | (deliveries.c.next_attempt_at >= now + _FURTHEST)
            )
        with self._database.reading() as connection:
            return list(connection.scalars(waiting))

    def _where(self, *conditions: ColumnElement[bool]) -> list[Delivery]:
        with self._database.reading() as connection:
            return [
                Delivery(*row)
                for row in connection.execute(select(deliveries).where(*conditions).order_by(deliveries.c.number))
            ]

    def ready(self, target: str) -> list[Delivery]:
        return self._where(_READY, deliveries.c.target == target)

    def listed(self, *states: str) -> list[Delivery]:
        return self._where(deliveries.c.state.in_(states))

    def by_id(self, delivery_id: str) -> Delivery | None:
        return next(iter(self._where(deliveries.c.id == delivery_id)), None)

    def held(self) -> set[str]:
        """The ids of those that wait for a pause to end."""
        with self._database.reading() as connection:
            return set(connection.scalars(select(deliveries.c.id).where(deliveries.c.state == Delivered.WAITING, HELD)))

    def failing(self) -> tuple[int, str]:
        """How many unsent deliveries have met an error, and the latest such error."""
        failing = deliveries.c.state.in_([Delivered.WAITING, Delivered.FAILED]), deliveries.c.last_error != ""
        latest = select(deliveries.c.last_error).where(*failing).order_by(deliveries.c.number.desc()).limit(1)
        with self._database.reading() as connection:
            return connection.scalar(select(func.count()).where(*failing)) or 0, connection.scalar(latest) or ""

    def expects_more_troubles(self, target: str) -> bool:
        """Whether another of its sites is about to be checked that may then be told as failing, or as working again."""
        now = time.time()
        is_unsettled = ((sites.c.failed_runs > 0) | ~subscriptions.c.greeted) & due_by(now)
        is_about_to_be_told = (sites.c.failed_runs == 1) & due_by(now + _SOON)
        queued = exists().where(
            deliveries.c.subscription_id == subscriptions.c.id, deliveries.c.state == Delivered.WAITING
        )
        theirs = (
            select(subscriptions.c.id)
            .select_from(subscriptions.join(sites).join(watches, _OF_ITS_SITE))
            .where(subscriptions.c.target == target)
        )
        with self._database.reading() as connection:
            return bool(connection.scalar(theirs.where(is_unsettled | is_about_to_be_told, ~queued).limit(1)))

    def latest(self, states: list[Delivered], offset: int, limit: int) -> list[Delivery]:
        wanted = select(deliveries).where(deliveries.c.state.in_(states)).order_by(deliveries.c.number.desc())
        with self._database.reading() as connection:
            return [Delivery(*row) for row in connection.execute(wanted.offset(offset).limit(limit))]

    def retry(self, delivery_id: str) -> bool:
        """With the earlier ones to its target, which keep their order. False if it is unknown, or has been sent."""
        delivery = self.by_id(delivery_id)
        if delivery is None or delivery.state == Delivered.SENT:
            return False
        unsent = deliveries.c.target == delivery.target, deliveries.c.state != Delivered.SENT
        again = update(deliveries).where(*unsent, deliveries.c.number <= delivery.number)
        with self._database.writing() as connection:
            connection.execute(again.values(state=Delivered.WAITING, next_attempt_at=time.time()))
        return True

    def save(self, delivery: Delivery) -> None:
        values = {name: getattr(delivery, name) for name in ("state", "attempts", "last_error", "next_attempt_at")}
        with self._database.writing() as connection:
            connection.execute(update(deliveries).where(deliveries.c.number == delivery.number).values(values))

    def make_sure_of_room(self, delivery: Delivery) -> None:
        """Raises StoreError unless the outcome of an attempt could be saved."""
        self._database.check_room(_ROOM)
        self.save(delivery)

    def drop(self, delivery: Delivery) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(deliveries).where(deliveries.c.number == delivery.number))

    def revive_failed(self) -> None:
        with self._database.writing() as connection:
            failed = update(deliveries).where(deliveries.c.state == Delivered.FAILED)
            connection.execute(failed.values(state=Delivered.WAITING, next_attempt_at=time.time()))
