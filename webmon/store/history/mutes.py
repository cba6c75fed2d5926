"""The places that the operator has muted."""

from collections.abc import Mapping
from dataclasses import asdict

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from webmon.diff.spots import Mute, Spot
from webmon.store.database import Database
from webmon.store.rows import storable
from webmon.store.schema import mutes

_OF_SITE = select(mutes).where(mutes.c.site_id == bindparam("site")).order_by(mutes.c.id)


def move_mutes(connection: Connection, moved: Mapping[int, Spot]) -> None:
    for mute_id, spot in moved.items():
        connection.execute(update(mutes).where(mutes.c.id == mute_id).values(spot=asdict(spot)))


class Mutes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of_site(self, site_id: int) -> list[Mute]:
        with self._database.reading() as connection:
            rows = connection.execute(_OF_SITE, {"site": site_id})
            return [Mute(row.id, row.url, row.words, Spot(**row.spot)) for row in rows]

    def sites(self) -> set[int]:
        with self._database.reading() as connection:
            return set(connection.scalars(select(mutes.c.site_id)))

    def add(self, site_id: int, url: str, words: str, spot: Spot) -> Mute:
        if same := next((each for each in self.of_site(site_id) if (each.url, each.spot) == (url, spot)), None):
            return same
        row = {"site_id": site_id, "url": url, "words": storable(words), "spot": asdict(spot)}
        with self._database.writing() as connection:
            return Mute(connection.execute(insert(mutes).returning(mutes.c.id), row).scalar_one(), url, words, spot)

    def remove(self, site_id: int, mute_id: int) -> bool:
        with self._database.writing() as connection:
            return bool(
                connection.execute(delete(mutes).where(mutes.c.site_id == site_id, mutes.c.id == mute_id)).rowcount
            )
