"""Tells the pages that the baseline could not read, and those behind them, from pages that are new."""

from collections.abc import Iterable
from functools import cached_property

from webmon.crawl.frontier.trails import Trails


class UnreadPages:
    """`unread` are the addresses that failed in the baseline and have not answered since."""

    def __init__(self, unread: Iterable[str], is_baseline: bool) -> None:
        self.unread = set(unread)
        self._is_baseline = is_baseline
        self._trails = Trails()
        self.admitted = 0
        self._failed: set[str] = set()
        self._answered: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self.unread)

    def expect(self, urls: Iterable[str]) -> None:
        """Takes pages that were linked, and that an earlier webmon did not read."""
        self.unread.update(urls)
        vars(self).pop("_late", None)

    def note_links(self, source: str, unknown: Iterable[str], was_followed: bool | None) -> None:
        self._trails.note_links(source, unknown, was_followed)
        vars(self).pop("_late", None)

    def note_answer(self, url: str, failed: bool) -> None:
        """Notes how an address that is not stored answered. A 404 is an answer: a page that appears there is new."""
        (self._failed if failed else self._answered).add(url)

    def admit(self, url: str) -> bool:
        """Says, once the crawl is over, whether a page that is not stored is one of them."""
        self.admitted += url in self._late
        return url in self._late

    @cached_property
    def _late(self) -> set[str]:
        return self._trails.only_behind(self.unread)

    @property
    def memory(self) -> list[str]:
        failed = self._failed if self._is_baseline else self._failed & self._late
        return sorted((self.unread | failed) - self._answered)
