"""The damaged rows that a run comes upon. Each costs one page its stored copy, and no more."""

from sqlalchemy import Connection, delete, select, update

from webmon.detect.pages import PageState
from webmon.store.rows import DAMAGED, Alert
from webmon.store.schema import bodies, pages


class Damage:
    def __init__(self, site_id: int) -> None:
        self._site_id = site_id
        self._depths: dict[str, int] = {}  # by page
        self._digests: set[str] = set()
        self._dropped: set[str] = set()

    def note_links(self, page: PageState) -> None:
        """Has the page read in full, which finds its links again."""
        self._depths[page.url] = page.depth
        page.packed_links, page.reading_key, page.etag, page.last_modified = b"", "", "", ""

    def note_body(self, page: PageState) -> None:
        self._depths[page.url] = page.depth
        self._digests.add(page.digest)

    def drop_bodies(self, connection: Connection) -> None:
        """Makes room for sound copies of them."""
        if fresh := self._digests - self._dropped:
            connection.execute(delete(bodies).where(bodies.c.site_id == self._site_id, bodies.c.digest.in_(fresh)))
            self._dropped |= fresh

    def start_afresh(self, connection: Connection) -> None:
        """A page that is left with no body is read in full by the next run."""
        if self._digests:
            sound = select(bodies.c.digest).where(bodies.c.site_id == self._site_id)
            ours = update(pages).where(pages.c.site_id == self._site_id)
            connection.execute(ours.where(pages.c.url.in_(self._depths)).values(etag="", last_modified=""))
            lost = ours.where(pages.c.digest.in_(self._digests), pages.c.digest.not_in(sound))
            connection.execute(lost.values(digest="", etag="", last_modified=""))

    @property
    def alerts(self) -> list[Alert]:
        why = "it was damaged in the database, so the page starts afresh"
        return [Alert(url, depth, DAMAGED, why) for url, depth in sorted(self._depths.items())]
