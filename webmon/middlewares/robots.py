"""Obeys robots.txt as RFC 9309 says, and its Crawl-delay."""

import asyncio
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webmon.content.urls import WEB_SCHEMES, likeness, origin_of
from webmon.crawl.pace.robots import Robots, parse_robots
from webmon.errors import describe_exception, describe_status
from webmon.middlewares.pace import PaceMiddleware
from webmon.run.failures import Barred, Refusal
from webmon.run.fetch import ELSEWHERE, FETCH, Fetch, run_meta
from webmon.run.responses import redirect_target

_MOST_REDIRECTS = 5


class RobotsMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._agent = crawler.settings["ROBOTSTXT_USER_AGENT"]
        # A string in place of the rules says why they cannot be read.
        self._rules: dict[tuple[object, ...], asyncio.Task[Robots | str]] = {}
        self._delays: dict[str, float] = {}  # by the likeness of an origin

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        fetch: Fetch | None = request.meta.get(FETCH)
        if (
            fetch is None
            or not request.url.startswith(WEB_SCHEMES)
            or (not fetch.is_for_a_page and request.url == f"{origin_of(request.url)}/robots.txt")
        ):
            return
        origin = origin_of(request.url)
        # A signed-in run, and a stranger's, may be given other rules than the rest.
        key = origin, fetch.access.public, fetch.access.credentials
        if key not in self._rules:
            self._rules[key] = asyncio.create_task(self._fetch(origin, fetch))
        rules = await self._rules[key]
        if self._delays:
            fetch.access.status.delay = self._delays.get(likeness(f"{fetch.access.origin}/"), 0)
        if isinstance(rules, str):
            raise Refusal(rules)
        if not rules.allows(request.url):
            raise Barred

    async def _fetch(self, origin: str, fetch: Fetch) -> Robots | str:
        try:
            response = await self._download(f"{origin}/robots.txt", fetch)
        except Exception as error:  # noqa: BLE001 - whatever stopped this would stop the page too
            return describe_exception(error)
        if response.status >= 500 or response.status == 429:
            return f"robots.txt answered {describe_status(response.status)}, which bars the site for now"
        rules = parse_robots(response.body, self._agent) if 200 <= response.status < 300 else Robots()
        delay = rules.delay
        if pace := self._crawler.get_downloader_middleware(PaceMiddleware):
            pace.keep_apart(origin, delay)
        if delay:
            self._delays[likeness(f"{origin}/")] = delay
            fetch.access.status.notes.append(f"{origin}/robots.txt asks for {delay:g} s between requests.")
        return rules

    async def _download(self, url: str, fetch: Fetch) -> Response:
        where = {ELSEWHERE: fetch.is_elsewhere(url)}
        for _ in range(_MOST_REDIRECTS + 1):
            response = await self._crawler.engine.download_async(Request(url, meta=run_meta(fetch.access, url) | where))
            url = redirect_target(response) or ""
            if not url.startswith(WEB_SCHEMES) or fetch.access.rules.would_act(url):
                break
        return response
