"""Subscriptions: who is told of a watched site, and of what."""

from dataclasses import dataclass, field, fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from webmon.store.database import Database
from webmon.store.schema import sites, subscriptions, watches


@dataclass(frozen=True)
class Preferences:
    target: str = ""
    depth: int = 0  # 0 is as deep as the watch goes
    only: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    paused: bool = False
    minor: bool = False  # is told of minor changes too
    conditions: list[str] = field(default_factory=list)
    template: str = ""
    secret: str = ""  # signs a webhook
    summary: bool = True  # gets the minor changes of a week with no other message


@dataclass(frozen=True)
class Subscription:
    id: int
    site_id: int
    start: str
    name: str
    public: bool
    token: str  # cancels it
    preferences: Preferences


_PREFERENCES = [each.name for each in fields(Preferences)]
_SUBSCRIPTIONS = (
    select(*subscriptions.c["id", "site_id"], *sites.c["start", "name", "public"], subscriptions.c.token)
    .add_columns(*(subscriptions.c[name] for name in _PREFERENCES))
    .join_from(subscriptions, sites)
    .order_by(subscriptions.c.id)
)


def _subscription(row: Any) -> Subscription:
    return Subscription(*row[: -len(_PREFERENCES)], Preferences(*row[-len(_PREFERENCES) :]))  # type: ignore[call-arg]


def subscriptions_where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Subscription]:
    return list(map(_subscription, connection.execute(_SUBSCRIPTIONS.where(*conditions))))


class Subscriptions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def _where(self, *conditions: ColumnElement[bool]) -> list[Subscription]:
        with self._database.reading() as connection:
            return subscriptions_where(connection, *conditions)

    def by_site(self) -> dict[int, list[Subscription]]:
        found: dict[int, list[Subscription]] = {}
        for each in self._where():
            found.setdefault(each.site_id, []).append(each)
        return found

    def of_site(self, site_id: int) -> list[Subscription]:
        return self._where(subscriptions.c.site_id == site_id)

    def of_target(self, target: str) -> list[Subscription]:
        return self._where(func.lower(subscriptions.c.target) == func.lower(target))

    def by_id(self, subscription_id: int) -> Subscription | None:
        return next(iter(self._where(subscriptions.c.id == subscription_id)), None)

    def by_token(self, token: str) -> Subscription | None:
        return next(iter(self._where(subscriptions.c.token == token)), None)

    def any_by_mail(self) -> bool:
        with self._database.reading() as connection:
            return bool(
                connection.scalar(select(subscriptions.c.id).where(subscriptions.c.target.not_like("%://%")).limit(1))
            )

    def with_watches(self, offset: int, limit: int) -> list[tuple[int, int | None]]:
        """The ids of each watch and subscription. A watch with no subscriber is listed with None."""
        paired = watches.outerjoin(subscriptions, subscriptions.c.site_id == watches.c.site_id)
        listed = select(watches.c.id, subscriptions.c.id).select_from(paired)
        ordered = listed.order_by(func.coalesce(subscriptions.c.id, watches.c.id))
        with self._database.reading() as connection:
            return [(row[0], row[1]) for row in connection.execute(ordered.offset(offset).limit(limit))]
