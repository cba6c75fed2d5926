"""Learns how a site says "not found", from one invented address a run at most."""

import asyncio
import secrets
from collections.abc import Callable
from string import ascii_lowercase

from webmon.content.document import Document
from webmon.content.filters import Filters
from webmon.content.readers import read_stored
from webmon.content.urls import WEB_SCHEMES, origin_of
from webmon.detect.comparing import HomePages
from webmon.detect.memory import SiteMemory
from webmon.detect.outage import NotFoundPage
from webmon.detect.outside import LiveSite
from webmon.detect.pages import Sample


class NotFoundProbe:
    """`would_act` tells an address that must not be asked for. A `sparing` run asks only a site known to have such a page."""

    def __init__(
        self, site: LiveSite, homes: HomePages, memory: SiteMemory, would_act: Callable[[str], bool], sparing: bool
    ) -> None:
        self._site, self._homes, self._would_act, self._sparing = site, homes, would_act, sparing
        self._asking = asyncio.Lock()
        self._asked = False
        self._balance = 0
        self._page: NotFoundPage | None = None
        self.redirects_to: str | None = None
        self._remembered, self._was_catch_all = memory.not_found, memory.catch_all
        self.memory = self._remembered  # marks of the site's not-found page; empty if it has none

    @property
    def is_familiar(self) -> bool:
        """Whether the not-found page is like the remembered one. If not, the invented address may have met an outage."""
        return self._remembered is None or not set(self._remembered).isdisjoint(self.memory or ())

    async def learn(self, beside: str) -> NotFoundPage | None:
        async with self._asking:
            called_for = bool(self._remembered) or not self._sparing
            if called_for and not self._asked and beside.startswith(WEB_SCHEMES):
                self._asked = True
                token = "webmon" + "".join(secrets.choice(ascii_lowercase) for _ in range(12))
                url = _invent(beside, token)
                if self._would_act(url):  # as beside a page that allow_actions names
                    url = f"{origin_of(beside)}/{token}"
                self._study(await self._site.look_aside(url), token)
        return self._page

    def _study(self, sample: Sample, token: str) -> None:
        if sample.is_missing:
            self.memory = []
        elif sample.capture and sample.document:
            page = NotFoundPage(whole_document(sample), token)
            if not any(map(page.matches, self._homes.documents)):  # else it teaches nothing
                self._page, self.memory, self.redirects_to = page, page.marks(self._homes.documents), sample.forward

    def observe(self, document: Document) -> None:
        """Counts whether a page of the baseline is like what the invented address got."""
        self._balance += 1 if self._page and self._page.matches(document) else -1

    @property
    def is_catch_all(self) -> bool:
        """Whether the site's real pages are like what an invented address gets, as on a generated site."""
        return self._balance > 0 if self._was_catch_all is None else self._was_catch_all

    @property
    def is_worth_asking(self) -> bool:
        return bool(self._remembered) and not self.is_catch_all


def whole_document(sample: Sample) -> Document:
    """The page before `select` and `ignore`, which may leave too little to know it by."""
    assert sample.capture
    return read_stored(sample.capture, Filters())


def _invent(beside: str, token: str) -> str:
    """An address of the same shape, so that it reaches the same application."""
    path, _, query = beside.partition("?")
    if "=" in query:
        first, more, rest = query.partition("&")
        return f"{path}?{first.partition('=')[0]}={token}{more}{rest}"
    slash = "/" if path.endswith("/") and path.count("/") > 3 else ""
    folder, _, name = path.removesuffix(slash).rpartition("/")
    ending = name[name.rfind(".") :] if "." in name else ""
    return f"{folder}/{token}{ending}{slash}"
