"""Mail to addresses that have proved nothing: requests that await confirmation, and the limits on replies."""

import secrets
import time
from dataclasses import dataclass

from sqlalchemy import delete, insert, select

from webmon.store.database import Database
from webmon.store.outbox import enqueue
from webmon.store.schema import confirmations, deliveries

VALID_FOR = 3 * 86_400
# Replies allowed: within so many seconds, to one address, and to all.
_LIMITS = ((3_600, 5, 200), (86_400, 15, 2_000))


@dataclass(frozen=True)
class Pending:
    token: str
    address: str
    action: str
    url: str


class Correspondence:
    def __init__(self, database: Database) -> None:
        self._database = database

    def reply(
        self, address: str, subject: str, text: str, awaiting: Pending | None = None, in_reply_to: str = ""
    ) -> bool:
        """Queues a mail, unless the address or the service has had too many."""
        now = time.time()
        with self._database.holding("replies"), self._database.writing() as connection:
            for seconds, each, everyone in _LIMITS:
                recent = select(deliveries.c.target).where(
                    deliveries.c.watch_id.is_(None), deliveries.c.created_at > now - seconds
                )
                mailboxes = [
                    _mailbox(target)
                    for target in connection.scalars(recent.where(deliveries.c.target.not_like("%://%")))
                ]
                if mailboxes.count(_mailbox(address)) >= each or len(mailboxes) >= everyone:
                    return False
            enqueue(connection, address, {"subject": subject, "text": text, "in_reply_to": in_reply_to})
            connection.execute(delete(confirmations).where(confirmations.c.created_at < now - VALID_FOR))
            if awaiting:
                connection.execute(insert(confirmations).values(**vars(awaiting), created_at=now))
        return True

    def pending(self, token: str) -> Pending | None:
        wanted = select(*confirmations.c["token", "address", "action", "url"]).where(confirmations.c.token == token)
        with self._database.reading() as connection:
            row = connection.execute(wanted.where(confirmations.c.created_at >= time.time() - VALID_FOR)).first()
        return Pending(*row) if row else None

    def use_up(self, token: str) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(confirmations).where(confirmations.c.token == token))


def new_pending(address: str, action: str, url: str) -> Pending:
    return Pending(secrets.token_hex(16), address, action, url)


def _mailbox(address: str) -> str:
    """ann+1@ and a.nn@ often reach ann@."""
    local, _, domain = address.lower().rpartition("@")
    return f"{local.partition('+')[0].replace('.', '')}@{domain}"
