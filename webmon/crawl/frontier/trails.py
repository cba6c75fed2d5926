"""Follows the links among the pages that are not stored, to tell which of them are new."""

from collections.abc import Iterable


class Trails:
    def __init__(self) -> None:
        self._links: dict[str, set[str]] = {}  # of pages that are not stored, to others that are not
        self._behind_late: set[str] = set()
        self._behind_stored: set[str] = set()

    def note_links(self, source: str, unknown: Iterable[str], was_followed: bool | None) -> None:
        """`was_followed` says whether earlier runs followed this page's links; None if they never read it."""
        if was_followed is None:
            self._links.setdefault(source, set()).update(unknown)
        else:
            (self._behind_stored if was_followed else self._behind_late).update(unknown)

    def only_behind(self, unread: set[str]) -> set[str]:
        """These addresses, which earlier runs did not read, and the pages to which no new link leads but through them."""
        new = self._reached(self._behind_stored - unread, avoiding=unread)
        return self._reached(unread | self._behind_late, avoiding=new) - new

    def _reached(self, starts: set[str], avoiding: set[str]) -> set[str]:
        reached, waiting = set(starts), list(starts)
        while waiting:
            ahead = self._links.get(waiting.pop(), set()) - reached - avoiding
            reached |= ahead
            waiting += ahead
        return reached
