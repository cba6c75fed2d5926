"""The pages that notices have named, and the senders that may name them."""

import hashlib
import secrets
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from webmon.store.database import Database
from webmon.store.schema import hints, senders, sites

_OF_SITE = select(hints.c.id, hints.c.url, hints.c.new_at).where(hints.c.site_id == bindparam("site"))


class Hint(NamedTuple):
    url: str
    new_at: float  # 0 unless the notice calls it new


def hints_of(connection: Connection, site_id: int) -> dict[int, Hint]:
    return {row.id: Hint(row.url, row.new_at) for row in connection.execute(_OF_SITE, {"site": site_id})}


def drop_hints(connection: Connection, site_id: int, up_to: int) -> None:
    """One that came during the run stays: its page may have been read before the edit."""
    connection.execute(delete(hints).where(hints.c.site_id == site_id, hints.c.id <= up_to))


class Hints:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, by_site: Mapping[int, list[Hint]]) -> None:
        with self._database.writing() as connection:
            connection.execute(
                insert(hints),
                [{"site_id": site, **each._asdict()} for site, named in by_site.items() for each in named],
            )

    def homes(self) -> dict[int, str]:
        """Where the start leads, for each site that has a baseline."""
        with self._database.reading() as connection:
            return {
                row.id: row.route[-1]
                for row in connection.execute(select(sites.c.id, sites.c.memory["route"].label("route")))
                if row.route
            }


def token_hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Senders:
    def __init__(self, database: Database) -> None:
        self._database = database

    def allow(self, site: str) -> str:
        """Gives a new token, in place of any that the site had. Only its hash is kept."""
        token = secrets.token_urlsafe(24)
        with self._database.writing() as connection:
            connection.execute(delete(senders).where(senders.c.site == site))
            connection.execute(insert(senders).values(site=site, token_hash=token_hash(token)))
        return token

    def revoke(self, site: str) -> bool:
        with self._database.writing() as connection:
            return bool(connection.execute(delete(senders).where(senders.c.site == site)).rowcount)

    def sites_by_hash(self) -> dict[str, str]:
        with self._database.reading() as connection:
            return {row.token_hash: row.site for row in connection.execute(select(senders))}
