"""Keeps the run's cookies, and learns which of them the site needs. Scrapy keeps those of any other request."""

from functools import cached_property
from typing import TYPE_CHECKING, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webmon.run.fetch import ACCESS, AS_IT_IS, BY_STEPS, FETCH, Fetch
from webmon.run.responses import redirect_target

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares.cookies import CookiesMiddleware


class CookieMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls(crawler)

    @cached_property
    def _scrapys(self) -> "CookiesMiddleware":
        from scrapy.downloadermiddlewares.cookies import CookiesMiddleware  # slow to import, and seldom needed

        return CookiesMiddleware.from_crawler(self._crawler)

    def process_request(self, request: Request) -> None:
        fetch: Fetch | None = request.meta.get(FETCH)
        access = request.meta.get(ACCESS)
        if not request.meta.get("dont_merge_cookies"):
            self._scrapys.process_request(request)
        if access is None or AS_IT_IS in request.meta or BY_STEPS in request.meta:
            return
        session = fetch.session if fetch else access.session
        sends_all = fetch.with_cookies if fetch else access.filters.render
        names, own = session.names if sends_all else session.needed, b""
        if sends_all and not fetch:  # the browser asks, and has cookies of its own
            own = request.headers.get(b"Cookie") or b""
            names = names - {pair.partition(b"=")[0].decode("latin-1") for pair in own.split(b"; ")}
        if value := session.header(request.url, names):
            request.headers[b"Cookie"] = b"; ".join(filter(None, [value, own]))

    def process_response(self, request: Request, response: Response) -> Request | Response:
        fetch: Fetch | None = request.meta.get(FETCH)
        if not request.meta.get("dont_merge_cookies"):
            self._scrapys.process_response(request, response)
        if fetch is None:
            return response
        session, refused = fetch.session, response.status in (401, 403)
        if b"Set-Cookie" in response.headers:
            names = session.keep(request.url, response.headers.getlist(b"Set-Cookie"))
            target, is_start = redirect_target(response), fetch.visit.is_start
            leads_on = target is not None and not fetch.access.rules.bars_redirect(target, is_start)
            if leads_on or (is_start and fetch.access.credentials):
                session.needed |= names
        if fetch.with_cookies and fetch.is_for_a_page and not refused:
            session.needed |= session.names
        elif refused and not fetch.with_cookies and session.names - session.needed:
            fetch.with_cookies = True
            return request.copy()
        return response
