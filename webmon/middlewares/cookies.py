"""Keeps the run's cookies, and learns which of them the site needs."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webmon.fetch import ACCESS, AS_IT_IS, FETCH, Fetch
from webmon.responses import redirect_target


class CookieMiddleware:
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls()

    def process_request(self, request: Request) -> None:
        fetch: Fetch | None = request.meta.get(FETCH)
        access = request.meta.get(ACCESS)
        if access is None or AS_IT_IS in request.meta:
            return
        session = fetch.session if fetch else access.session
        sends_all = fetch.with_cookies if fetch else access.renders
        names = session.names if sends_all else session.needed
        if value := session.header(request.url, names):
            request.headers[b"Cookie"] = value

    def process_response(self, request: Request, response: Response) -> Request | Response:
        fetch: Fetch | None = request.meta.get(FETCH)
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
