"""Learns how a site says "not found", from one invented address a run at most."""

import asyncio
import secrets
from string import ascii_lowercase

from webmon.compare.outage import NotFoundPage
from webmon.content.document import Document
from webmon.content.filters import Filters
from webmon.content.reader import read_stored
from webmon.content.urls import WEB_SCHEMES, origin_of
from webmon.run.pages import Sample
from webmon.run.sampler import Sampler
from webmon.run.site import SiteRun


class NotFoundProbe:
    def __init__(self, run: SiteRun, sampler: Sampler) -> None:
        self._run = run
        self._sampler = sampler
        self._asking = asyncio.Lock()
        self._asked = False
        self._balance = 0
        self._page: NotFoundPage | None = None
        self.redirects_to: str | None = None
        self._remembered: list[str] | None = run.staging.site.memory.get("not_found")
        self.memory = self._remembered  # marks of the site's not-found page; empty if it has none

    @property
    def is_familiar(self) -> bool:
        """If not, the invented address may have met an outage too."""
        return self._remembered is None or not set(self._remembered).isdisjoint(self.memory or ())

    async def learn(self, beside: str) -> NotFoundPage | None:
        async with self._asking:
            called_for = bool(self._remembered) or not self._run.partial
            if called_for and not self._asked and beside.startswith(WEB_SCHEMES):
                self._asked = True
                token = "webmon" + "".join(secrets.choice(ascii_lowercase) for _ in range(12))
                url = _invent(beside, token)
                if self._run.route.rules.would_act(url):  # as beside a page that allow_actions names
                    url = f"{origin_of(beside)}/{token}"
                self._study(await self._sampler.look_aside(self._run, url), token)
        return self._page

    def _study(self, sample: Sample, token: str) -> None:
        if sample.is_missing:
            self.memory = []
        elif sample.capture and sample.document:
            page = NotFoundPage(whole_document(sample), token)
            if not any(map(page.matches, self._run.home_pages)):  # else it teaches nothing
                self._page, self.memory, self.redirects_to = page, page.marks(self._run.home_pages), sample.forward

    def observe(self, document: Document) -> None:
        """For each page of a baseline."""
        self._balance += 1 if self._page and self._page.matches(document) else -1

    @property
    def is_catch_all(self) -> bool:
        """Whether the site's real pages are like what an invented address gets, as on a generated site."""
        return bool(self._run.staging.site.memory.get("catch_all", self._balance > 0))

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
