"""Changes watches and subscriptions. What an editor reads is what is stored now, until its transaction ends."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from webmon.errors import WebmonError
from webmon.store.database import Database
from webmon.store.people.subscriptions import Preferences, Subscription, subscriptions_where
from webmon.store.rows import Delivered
from webmon.store.schema import deliveries, runs, sites, subscriptions, watch_ids, watches
from webmon.store.sites import create_site, delete_site, find_site, site_key
from webmon.store.watches.queries import Plan, Watch, ask_for_a_check, watch_of


@contextmanager
def editing(database: Database) -> Iterator["Editor"]:
    with database.holding("sites"), database.writing() as connection:
        yield Editor(connection)


class Editor:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def find(self, start: str, name: str, public: bool) -> Watch | None:
        site_id = find_site(self._connection, site_key(start, name, public))
        return watch_of(self._connection, site_id, to_change=True) if site_id else None

    def watch(self, site_id: int) -> Watch:
        if watch := watch_of(self._connection, site_id, to_change=True):
            return watch
        raise WebmonError("That site is not watched.")

    def subscriptions(self, site_id: int) -> list[Subscription]:
        return subscriptions_where(self._connection, subscriptions.c.site_id == site_id)

    def stored_start(self, start: str, name: str, public: bool) -> str | None:
        """The start of the site that has this key, if anything is stored of it."""
        stored = select(sites.c.start, sites.c.memory).where(sites.c.key == site_key(start, name, public))
        return next((row.start for row in self._connection.execute(stored).all() if row.memory), None)

    def add_watch(self, start: str, name: str, public: bool, arguments: dict[str, Any], plan: Plan) -> Watch:
        connection = self._connection
        site_id = find_site(connection, site_key(start, name, public)) or create_site(connection, start, name, public)
        connection.execute(update(sites).where(sites.c.id == site_id).values(start=start, arguments=arguments))
        fresh = {"id": self._new_id(), "site_id": site_id, "due_at": time.time(), "checked_at": 0, "asks": 0}
        connection.execute(insert(watches), fresh | {"defaults": {}} | asdict(plan))
        return self.watch(site_id)

    def set_arguments(self, site_id: int, arguments: dict[str, Any]) -> None:
        self._connection.execute(update(sites).where(sites.c.id == site_id).values(arguments=arguments))

    def set_watch(self, site_id: int, **values: Any) -> None:
        self._connection.execute(update(watches).where(watches.c.site_id == site_id).values(values))

    def remove_watch(self, site_id: int) -> None:
        """With its subscriptions. The site's history stays."""
        watch_of(self._connection, site_id, to_change=True)
        for each in self.subscriptions(site_id):
            self._remove_subscription(each.id)
        self._connection.execute(delete(watches).where(watches.c.site_id == site_id))
        self._connection.execute(update(sites).where(sites.c.id == site_id).values(failed_runs=0, troubles={}))

    def delete_site(self, site_id: int) -> list[int]:
        """Gives the ids of its runs. The caller must hold the site's lock."""
        self.remove_watch(site_id)
        return delete_site(self._connection, site_id)

    def subscribe(self, site_id: int, preferences: Preferences) -> None:
        """The site is checked at once, so that the subscriber is greeted."""
        row = {"id": self._new_id(), "site_id": site_id, "token": secrets.token_hex(16)}
        row["minor_after"] = self._connection.scalar(select(func.max(runs.c.id))) or 0
        self._connection.execute(insert(subscriptions), row | {"greeted": False, "warned_of": []} | asdict(preferences))
        self.check_now(site_id)

    def check_now(self, site_id: int) -> None:
        ask_for_a_check(self._connection, watches.c.site_id == site_id)

    def set_subscription(self, subscription_id: int, **values: Any) -> None:
        self._connection.execute(update(subscriptions).where(subscriptions.c.id == subscription_id).values(values))

    def unsubscribe(self, subscription: Subscription) -> None:
        """A public watch is its subscribers', so it ends with the last of them, unless the operator has paused it."""
        watch_of(self._connection, subscription.site_id, to_change=True)  # a run that is ending has queued its last
        self._remove_subscription(subscription.id)
        watch = watch_of(self._connection, subscription.site_id)
        if watch and watch.public and not (watch.subscribers or watch.plan.paused):
            self.remove_watch(watch.site_id)

    def _remove_subscription(self, subscription_id: int) -> None:
        self._connection.execute(delete(subscriptions).where(subscriptions.c.id == subscription_id))
        unsent = deliveries.c.subscription_id == subscription_id, deliveries.c.state != Delivered.SENT
        self._connection.execute(delete(deliveries).where(*unsent))

    def _new_id(self) -> int:
        return int(self._connection.execute(insert(watch_ids).returning(watch_ids.c.id)).scalar_one())
