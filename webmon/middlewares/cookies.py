"""Keeps and sends the run's cookies; run/cookies.py says when."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webmon.run.sampler import ERRAND, REDIRECTS, RUN, Errand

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
        if run and (run.cookies.needed or (errand.with_cookies if errand else run.arguments.filters.render)):
            run.cookies.add_to(request)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        errand: Errand | None = request.meta.get(ERRAND)
        if errand is None:
            return response
        cookies, refused = errand.run.cookies, response.status in (401, 403)
        if b"Set-Cookie" in response.headers:
            cookies.keep(request, response)
            cookies.needed |= response.status in REDIRECTS
        if errand.with_cookies and cookies:
            cookies.needed |= not refused
            cookies.refusals += refused
        elif refused and cookies and b"Cookie" not in request.headers and cookies.refusals < _MOST_REFUSALS:
            errand.with_cookies = True
            return request.copy()
        return response
