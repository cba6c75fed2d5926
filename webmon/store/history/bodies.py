"""The stored bodies, readings and pictures of pages, each kept once for its site under its digest."""

import hashlib
import sys
from functools import cache
from importlib.metadata import version

from sqlalchemy import Connection, bindparam, delete, except_, select

from webmon.errors import Damaged
from webmon.runtime.packing import unpack
from webmon.runtime.version import __version__
from webmon.store.schema import bodies, pages, versions

_DATA = select(bodies.c.data).where(bodies.c.site_id == bindparam("site"), bodies.c.digest == bindparam("digest"))


_READERS_USE = ("ada-url", "feedparser", "lxml", "price-parser", "pypdfium2", "python-calamine", "selectolax", "w3lib")


@cache
def _makers() -> bytes:
    return " ".join([__version__, sys.version[:4], *map(version, _READERS_USE)]).encode()


def document_digest(data: bytes) -> str:
    """Under other libraries it is another, since they may read the same body otherwise."""
    return hashlib.sha256(_makers() + data).hexdigest()


def load_document(connection: Connection, site_id: int, digest: str) -> bytes | None:
    """It is stored as it is given, being packed already."""
    data = connection.scalar(_DATA, {"site": site_id, "digest": digest})
    return data if isinstance(data, bytes) and document_digest(data) == digest else None


def load_body(connection: Connection, site_id: int, digest: str) -> bytes:
    data = connection.scalar(_DATA, {"site": site_id, "digest": digest})
    if data is None or hashlib.sha256(body := unpack(data)).hexdigest() != digest:
        raise Damaged
    return body


def load_picture(connection: Connection, site_id: int, digest: str) -> bytes | None:
    try:
        return load_body(connection, site_id, digest) if digest else None
    except Damaged:
        return None


def drop_unused_bodies(connection: Connection, site_id: int) -> int:
    """Deletes the bodies that no page or version names. The caller must hold the site's lock."""
    columns = (
        bodies.c.digest,
        pages.c.document,
        *(table.c[name] for table in (pages, versions) for name in ("digest", "picture")),
    )
    unused = except_(*(select(column).where(column.table.c.site_id == site_id) for column in columns))
    return connection.execute(delete(bodies).where(bodies.c.site_id == site_id, bodies.c.digest.in_(unused))).rowcount
