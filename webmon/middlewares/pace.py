"""Sets the pace for each host: its crawl delay, its Retry-After, and fewer requests at once when it slows."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response

from webmon.config import Config
from webmon.content.urls import WEB_SCHEMES, host_of
from webmon.run.failures import Refusal
from webmon.run.sampler import header, http_date

_SLOW = 0.3  # seconds; below this, latency says more about us than about the server
_SLOWDOWN = 3  # times the host's best latency
_MOST_PAUSES = 6  # with no good answer between them
_GLANCE = 0.25  # seconds between looks at whether the crawl is being stopped
_TURN = "webmon_turn"


class Pace:
    def __init__(self, most: int) -> None:
        self.delay = 0.0
        self.refusal = ""  # once set, nothing more is asked of this host
        self._most = most
        self._limit = float(most)
        self._active = 0
        self._not_before = 0.0
        self._last_start = 0.0
        self._last_cut = 0.0
        self._pauses = 0
        self._latency = self._best = 0.0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()

    async def enter(self, going_on: Callable[[], bool]) -> None:
        async with self._queue:
            while True:
                if self.refusal or not going_on():
                    raise Refusal(self.refusal or "the run was stopped")
                wait = max(self._not_before, self._last_start + self.delay) - time.monotonic()
                if wait <= 0 and self._active < int(self._limit):
                    break
                self._freed.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(wait, _GLANCE) if wait > 0 else None):
                        await self._freed.wait()
            self._active += 1
            self._last_start = time.monotonic()

    def leave(self) -> None:
        self._active -= 1
        self._freed.set()

    def observe(self, latency: float) -> None:
        self._pauses = 0
        self._latency = 0.7 * self._latency + 0.3 * latency if self._latency else latency
        self._best = min(self._best or latency, self._latency)
        if min(latency, self._latency) > max(_SLOW, _SLOWDOWN * self._best):
            self.back_off()
        else:
            self._limit = min(self._most, self._limit + 1 / self._limit)

    def back_off(self) -> None:
        if time.monotonic() - self._last_cut > self._latency:  # once for each round of requests
            self._last_cut = time.monotonic()
            self._limit = max(min(2, self._most), self._limit / 2)

    def pause(self, seconds: float) -> None:
        self._pauses += time.monotonic() >= self._not_before
        self._not_before = max(self._not_before, time.monotonic() + seconds)
        if self._pauses > _MOST_PAUSES:
            self.refusal = "not asked: the server keeps asking us to wait (Retry-After)"


class PaceMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._longest_wait = Config.load(crawler.settings).max_retry_after
        most = crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._paces: dict[str, Pace] = defaultdict(lambda: Pace(most))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def keep_apart(self, url: str, seconds: float) -> None:
        self._pace(url).delay = seconds

    def _pace(self, url: str) -> Pace:
        return self._paces[host_of(url)]

    async def process_request(self, request: Request) -> None:
        if request.url.startswith(WEB_SCHEMES):
            pace = self._pace(request.url)
            await pace.enter(lambda: self._crawler.crawling)
            request.meta[_TURN] = pace

    def process_response(self, request: Request, response: Response) -> Response:
        pace: Pace | None = request.meta.pop(_TURN, None)
        if pace is None:
            return response
        pace.leave()
        if response.status not in (429, 503):
            pace.observe(request.meta.get("download_latency", 0))
            return response
        pace.back_off()
        wait = _retry_after(response)
        if wait > self._longest_wait:
            request.meta["dont_retry"] = True
            if response.status == 429:  # a 503 may be this page's alone
                pace.refusal = f"not asked: the server told us to wait {wait:,.0f} s, over WEBMON_MAX_RETRY_AFTER"
        elif wait > 0:
            pace.pause(wait)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if pace := request.meta.pop(_TURN, None):
            pace.leave()
            if isinstance(exception, DownloadTimeoutError):
                pace.back_off()


def _retry_after(response: Response) -> float:
    value = header(response, b"Retry-After")
    if value.isdecimal():
        return float(value)
    until = http_date(value)
    return until - (http_date(header(response, b"Date")) or time.time()) if until else 0
