"""Keeps the run's cookies, and learns which of them the site needs."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webmon.run.sampler import AS_IT_IS, ERRAND, REDIRECTS, RUN, Errand

_MOST_REFUSALS = 3


class CookieMiddleware:
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls()

    def process_request(self, request: Request) -> None:
        errand: Errand | None = request.meta.get(ERRAND)
        run = request.meta.get(RUN)
        if run is None or AS_IT_IS in request.meta:
            return
        session = errand.session if errand else run.session
        if errand.with_cookies if errand else run.arguments.filters.render:
            names = session.names
        else:
            names = session.needed | errand.given_cookies if errand else session.needed
        if value := session.header(request.url, names):
            request.headers[b"Cookie"] = value

    def process_response(self, request: Request, response: Response) -> Request | Response:
        errand: Errand | None = request.meta.get(ERRAND)
        if errand is None:
            return response
        session, refused = errand.session, response.status in (401, 403)
        if b"Set-Cookie" in response.headers:
            names = session.keep(request.url, response.headers.getlist(b"Set-Cookie"))
            if response.status in REDIRECTS or (errand.visit.is_start and errand.run.arguments.credentials):
                errand.given_cookies |= names
        if errand.given_cookies and (errand.visit.is_start or errand.has_come_back):
            session.needed |= errand.given_cookies
        if errand.with_cookies and errand.is_for_a_page:
            session.refusals += refused
            if not refused:
                session.needed |= session.names
        elif (
            refused and not errand.with_cookies and session.refusals < _MOST_REFUSALS and session.names - session.needed
        ):
            errand.with_cookies = True
            return request.copy()
        return response
