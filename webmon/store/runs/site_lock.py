from sqlalchemy import select

from webmon.detect.memory import SiteMemory
from webmon.errors import WebmonError
from webmon.store.database import Database
from webmon.store.schema import sites
from webmon.store.sites import create_site, find_site, site_key
from webmon.store.watches.hints import hints_of
from webmon.store.watches.queries import watch_of


class Busy(WebmonError):
    """Another run of the site is going."""


class SiteLock:
    """The right to run one site, with its watch and notices as they stood when the lock was taken."""

    def __init__(self, database: Database, site_id: int, label: str) -> None:
        lock = database.lock(f"site-{site_id}")
        if lock is None:
            raise Busy(f"Another run of {label} is still going; try again when it has ended.")
        self.database, self.site_id, self.release = database, site_id, lock.release
        try:
            with database.reading() as connection:
                self.watch = watch_of(connection, site_id)
                self.hints = hints_of(connection, site_id) if self.watch and self.watch.has_hints else {}
        except WebmonError:
            self.release()
            raise

    def hooks_in_use(self) -> list[str]:
        """Gives the hooks of the site's last finished run, if the site is watched."""
        with self.database.reading() as connection:
            memory = connection.execute(select(sites.c.memory).where(sites.c.id == self.site_id)).scalar_one()
        return SiteMemory.load(memory).hooks if self.watch else []

    @classmethod
    def by_start(cls, database: Database, start: str, name: str) -> "SiteLock":
        with database.holding("sites"), database.writing() as connection:
            site_id = find_site(connection, site_key(start, name, False)) or create_site(connection, start, name, False)
        return cls(database, site_id, name or start)
