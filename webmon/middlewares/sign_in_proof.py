"""Asks for pages as the member and as a stranger, to learn whether a sign-in has worked."""

from dataclasses import replace

from scrapy.crawler import Crawler
from scrapy.http import Response

from webmon.content.document import Capture, Document
from webmon.content.filters import Filters
from webmon.content.html.walls import wall_of
from webmon.content.readers import read_stored
from webmon.crawl.access import Access
from webmon.crawl.auth.evidence import Look, Shown, differs_steadily, place_of, shows_at_once
from webmon.detect.pages import Visit
from webmon.middlewares.sign_in_form import new_session, open_page
from webmon.run.fetch import Fetch
from webmon.run.responses import header, redirect_target

_STRANGERS = 4  # who must agree, before a difference in wording counts
_MOST_BY_WORDING = 20  # pages in a run; on a site with random parts, one would differ by chance in the end
_FAILED = Look("", 599)


class Proof:
    """For one session."""

    def __init__(self, crawler: Crawler, access: Access) -> None:
        self._crawler, self._filters = crawler, Filters(render=access.filters.render, signed_in=True)
        self._member = replace(access, filters=self._filters, credentials=replace(access.credentials, steps=""))
        self._stranger: Access | None = None
        self._by_wording = 0

    async def as_the_member(self, url: str) -> Look:
        return await self._look(self._member, url)

    def look_of(self, response: Response) -> Look:
        if target := redirect_target(response):
            return Look.of(target, response.status, Document([]))
        capture = Capture(response.url, response.status, header(response, b"Content-Type"), response.body)
        document = read_stored(capture, self._filters)
        is_a_wall = document.asks_for_password and bool(wall_of(capture, document, is_rendered=True))
        return Look.of(response.url, response.status, document, is_a_wall)

    async def shown_by(self, url: str, member: Look, by_wording: bool = True, with_links: bool = True) -> Shown:
        """Takes a page that the member has just got.

        Once a crawl has begun, lines with links do not count: they may be a trail of the pages that it has been to.
        """
        self._stranger = self._stranger or await self._new_stranger()
        stranger = await self._look(self._stranger, url)
        if shows_at_once(url, member, stranger):
            return Shown.PLAINLY
        is_the_login = member.asks_for_password and member.place == place_of(self._member.credentials.login)
        if not (by_wording and member.is_a_page and stranger.is_a_page) or member.is_a_wall or is_the_login:
            return Shown.NOT
        if _lines(member, with_links) == _lines(stranger, with_links) or self._by_wording >= _MOST_BY_WORDING:
            return Shown.NOT
        self._by_wording += 1
        return Shown.FAINTLY if await self._differs_steadily(url, with_links) else Shown.NOT

    async def _differs_steadily(self, url: str, with_links: bool) -> bool:
        members, strangers = [], []
        for number in range(_STRANGERS):
            stranger = await self._new_stranger()
            # A first visit may be greeted. The uneven count keeps out of step with a page that takes turns.
            *_, theirs = [await self._look(stranger, url) for _ in range(2 + number % 2)]
            if not (theirs.is_a_page and (ours := await self.as_the_member(url)).is_a_page):
                return False
            members.append(_lines(ours, with_links))
            strangers.append(_lines(theirs, with_links))
            if not differs_steadily(members, strangers):
                return False
        return True

    async def _new_stranger(self) -> Access:
        """One who has been to the login page too, and so has the cookies that any visitor gets."""
        stranger = replace(self._member, session=new_session(self._member))
        await open_page(self._crawler, stranger, stranger.credentials.login)
        return stranger

    async def _look(self, access: Access, url: str) -> Look:
        def may_lead_to(target: str) -> bool:
            return access.is_on_site(target) and not access.rules.bars_redirect(target, from_start=url == access.start)

        fetch = Fetch(access, Visit(url, 1, linked=False), may_lead_to, tests_the_sign_in=True)
        try:
            response = await self._crawler.engine.download_async(fetch.request(headers={"Cache-Control": "no-cache"}))
        except Exception:  # noqa: BLE001 - whatever it was, this page shows nothing
            return _FAILED
        return self.look_of(response)


def _lines(look: Look, with_links: bool) -> frozenset[str]:
    return look.lines if with_links else frozenset(line for line in look.lines if "<" not in line)
