"""Opens the database, and hands out transactions and locks. All that is particular to SQLite is here."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from sqlalchemy import URL, Connection, create_engine, inspect, text
from sqlalchemy.exc import DBAPIError

from webmon.errors import WebmonError
from webmon.store import schema

_PATIENCE = 120  # seconds to wait for another writer


class Database:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.file = home / "webmon.db"
        try:
            _make_private(home, self.file)
        except OSError as error:
            raise WebmonError(f"The home {home} cannot be written to: {error.strerror}.") from None
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.file)),
            connect_args={"timeout": _PATIENCE, "isolation_level": None},
        )
        self._prepare()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            damaged = "malformed" in str(error.orig) or "not a database" in str(error.orig)
            problem = "is damaged" if damaged else "cannot be used"
            raise WebmonError(f"The database {self.file} {problem}: {error.orig}.") from None

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.reading() as connection:
            # A transaction that starts as a reader fails at once, without waiting, if another is writing.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def lock(self, name: str, wait: bool = False) -> BaseFileLock | None:
        """Held by the operating system, so a kill leaves nothing stale. None if it is taken."""
        lock = FileLock(self.home / "locks" / name, thread_local=False)
        try:
            lock.acquire(timeout=_PATIENCE if wait else 0)
        except Timeout:
            return None
        except OSError as error:
            raise WebmonError(f"The home {self.home} cannot be written to: {error.strerror}.") from None
        return lock

    def reclaim_space(self) -> None:
        with self.reading() as connection:
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def _prepare(self) -> None:
        if self._revision() == schema.REVISION:
            return
        lock = self.lock("schema", wait=True)
        if lock is None:
            raise WebmonError(f"Another webmon is still upgrading the database {self.file}.")
        try:
            revision = self._revision()
            if revision is None:
                self._create()
            elif revision != schema.REVISION:
                self._upgrade(revision)
        finally:
            lock.release()

    def _revision(self) -> str | None:
        with self.reading() as connection:
            tables = inspect(connection).get_table_names()
            revision = "alembic_version" in tables and connection.scalar(
                text("SELECT version_num FROM alembic_version")
            )
        if tables and not revision:
            raise WebmonError(f"The database {self.file} is damaged or is not webmon's: it names no format.")
        return revision or None

    def _create(self) -> None:
        """The same as running every migration, without the time that loading Alembic takes."""
        with self.reading() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        with self.writing() as connection:
            schema.metadata.create_all(connection)
            connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"))
            connection.execute(text("INSERT INTO alembic_version VALUES (:revision)"), {"revision": schema.REVISION})

    def _upgrade(self, revision: str) -> None:
        from webmon.store.migrations import upgrade

        with self.writing() as connection:
            if not upgrade(connection, revision):
                raise WebmonError(f"The database {self.file} was written by a newer webmon; upgrade webmon to use it.")


def _make_private(home: Path, file: Path) -> None:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not file.exists():
        if all(entry.name == "webmon.toml" for entry in home.iterdir()):  # else it is also something else's folder
            home.chmod(home.stat().st_mode & 0o700)
        os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))
