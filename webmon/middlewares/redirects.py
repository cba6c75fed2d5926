"""Follows a redirect only where the run allows. Any other reaches the spider as the page's answer."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webmon.content.urls import normalise, without_login
from webmon.run.failures import Refusal
from webmon.run.fetch import FETCH, Fetch
from webmon.run.responses import redirect_target


class RedirectMiddleware:
    def __init__(self, most_hops: int) -> None:
        self._most_hops = most_hops

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("REDIRECT_ENABLED"):
            raise NotConfigured
        return cls(crawler.settings.getint("REDIRECT_MAX_TIMES"))

    def process_response(self, request: Request, response: Response) -> Request | Response:
        fetch: Fetch | None = request.meta.get(FETCH)
        target = redirect_target(response) if fetch else None
        address = fetch.access.address_of(normalise(target) or "") if fetch and target else ""
        if fetch is None or target is None or not address or not fetch.may_follow(address):
            return response
        if len(fetch.hops) >= self._most_hops:
            fetch.hops.clear()
            raise Refusal(f"the page redirects in a loop, or over {self._most_hops} times (REDIRECT_MAX_TIMES)")
        fetch.hops.append((response.status, address))
        # A fresh request, so that no validator or cookie crosses over. The target is asked for as it
        # was given: a site may insist on the session id that it has just added.
        headers = {name: request.headers[name] for name in ("Cache-Control", "Pragma") if name in request.headers}
        method = "HEAD" if request.method == "HEAD" else request.method if response.status >= 307 else "GET"
        return fetch.request(
            without_login(target.partition("#")[0]),
            method=method,
            body=request.body if response.status >= 307 else b"",
            headers=headers,
            callback=request.callback,
            errback=request.errback,
            priority=request.priority + 1,
        )
