"""Writes a whole copy of the store, as it is at one moment, to a SQLite file."""

import os
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from webmon.errors import WebmonError
from webmon.store.backends import Sqlite
from webmon.store.database import Database
from webmon.store.maintenance.copying import copy_store


def back_up(database: Database, file: Path) -> None:
    """An earlier backup is replaced only by a whole one, and no other file ever is."""
    try:
        _check(database, file)
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".webmon-") as folder:
            draft = Path(folder, Sqlite.FILE)
            with closing(Database(Path(folder))) as copy:
                _set_journal(copy, "OFF")  # a log's last write could fail unseen, and needs the room twice
                copy_store(database, copy)
                _set_journal(copy, "WAL")
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(file)
    except OSError as error:
        raise WebmonError(f"{file} cannot be written: {error.strerror}.") from None


def _set_journal(database: Database, mode: str) -> None:
    with database.reading() as connection:
        connection.exec_driver_sql(f"PRAGMA journal_mode={mode}")


def _check(database: Database, file: Path) -> None:
    if not file.exists():
        return
    if (own := database.home / Sqlite.FILE).exists() and file.samefile(own):
        raise WebmonError(f"{file} is the store itself; name another file.")
    if file.stat().st_size and not _is_a_backup(file):
        raise WebmonError(f"{file} is not an earlier backup, so it is not replaced.")


def _is_a_backup(file: Path) -> bool:
    """A store that has a log beside it is in use."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as connection:
        connection.execute("SELECT count(*) FROM staged_pages")
        return not Path(f"{file}-wal").exists()
    return False
