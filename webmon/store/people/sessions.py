"""The web app's sessions that were signed out of before their cookies expired."""

import time

from sqlalchemy import delete, select

from webmon.store.database import Database
from webmon.store.schema import ended_sessions


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def end(self, session_id: str, expires_at: float) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(ended_sessions).where(ended_sessions.c.expires_at < time.time()))
            ended = self._database.backend.insert_if_missing(ended_sessions)
            connection.execute(ended, {"id": session_id, "expires_at": expires_at})

    def has_ended(self, session_id: str) -> bool:
        with self._database.reading() as connection:
            return bool(connection.scalar(select(ended_sessions.c.id).where(ended_sessions.c.id == session_id)))
