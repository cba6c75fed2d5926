"""Gives each request its turn at its host's pace, and leaves the pages of a failing section to the end."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Self
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response

from webmon.config import Config
from webmon.content.urls import WEB_SCHEMES, host_of
from webmon.crawl.pace.failing_sections import Troubles
from webmon.crawl.pace.host_pace import Pace
from webmon.errors import WebmonError
from webmon.middlewares.refusals import REFUSALS, RefusalCheck, may_be_put_off
from webmon.run.failures import PutOff, Refusal
from webmon.run.fetch import ACCESS, AS_IT_IS, FETCH

_PACE, _SENT_AT = "webmon_pace", "webmon_sent_at"
_HURRIED = "webmon_hurried"  # the shorter time-out of a request whose neighbours have hung


class PaceMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._longest_wait = Config.load(crawler.settings).max_retry_after
        self._paces: dict[str, Pace] = {}
        self._troubles: WeakKeyDictionary[object, Troubles[Request]] = WeakKeyDictionary()
        crawler.signals.connect(self._depart, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def keep_apart(self, url: str, seconds: float) -> None:
        if pace := self._paces.get(host_of(url)):
            pace.keep_apart(seconds)

    def _pace(self, request: Request) -> Pace:
        host, settings = host_of(request.url), self._crawler.settings
        if host not in self._paces:
            access = request.meta.get(ACCESS)
            self._paces[host] = Pace(
                settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"),
                self._longest_wait,
                settings.getbool("ROBOTSTXT_OBEY"),
                partial(access.hosts.editing, host) if access else None,
            )
        return self._paces[host]

    def _troubles_of(self, request: Request) -> Troubles[Request]:
        owner = request.meta.get(ACCESS, self)
        if owner not in self._troubles:
            self._troubles[owner] = Troubles(self._crawler.settings.getfloat("DOWNLOAD_TIMEOUT"))
        return self._troubles[owner]

    def _depart(self) -> None:
        with suppress(WebmonError):  # the others stop counting us in a moment anyway
            for pace in self._paces.values():
                pace.depart()

    async def process_request(self, request: Request) -> None:
        if not request.url.startswith(WEB_SCHEMES):
            return
        pace, troubles, fetch = self._pace(request), self._troubles_of(request), request.meta.get(FETCH)
        check = partial(self._check, request, pace, troubles)
        while fetch and (wait := fetch.visit.not_before - time.monotonic()) > 0:
            check()
            await asyncio.sleep(min(wait, 0.25))
        with _failing_the_run(request):
            if AS_IT_IS in request.meta:
                await pace.enter_alone(check)
            else:
                await pace.enter(check, for_robots=request.url.endswith("/robots.txt"))
        request.meta[_PACE], request.meta[_SENT_AT] = pace, time.monotonic()
        if fetch:
            fetch.visit.sent_at = time.monotonic()
        if timeout := troubles.timeout_for(request.url):
            request.meta["download_timeout"] = request.meta[_HURRIED] = timeout

    def _check(self, request: Request, pace: Pace, troubles: Troubles[Request]) -> None:
        access = request.meta.get(ACCESS)
        if not self._crawler.crawling or (access and access.status.fault):
            raise Refusal("the run was stopped")
        if why := pace.refusal or troubles.why_barred(request.url):
            raise Refusal(f"not asked: {why}")
        if troubles.should_wait(request.url) and may_be_put_off(request):
            troubles.note_put_off()
            raise PutOff

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        pace: Pace | None = request.meta.pop(_PACE, None)
        if pace is None:
            return response
        pace.leave()
        troubles, is_trial = self._troubles_of(request), AS_IT_IS in request.meta
        if not is_trial:
            troubles.note_answer(request.url, time.monotonic() - request.meta[_SENT_AT])
        if response.status not in REFUSALS:
            pace.observe(request.meta.get("download_latency", 0))
            if not is_trial:
                wants_one = troubles.wants_witness(request.url)
                troubles.note_served(request.url, RefusalCheck.witness_of(request, response) if wants_one else None)
            return response
        if is_trial:
            return response
        pace.back_off()
        with _failing_the_run(request):
            async with pace.alone():
                if pace.slowed_at > request.meta[_SENT_AT] and request.method in ("GET", "HEAD"):
                    return request.copy()  # it was refused at the old pace
                return await RefusalCheck(self._crawler, pace, troubles, self._longest_wait).of_refusal(
                    request, response
                )

    async def process_exception(self, request: Request, exception: Exception) -> None:
        pace: Pace | None = request.meta.pop(_PACE, None)
        if pace is None:
            return
        pace.leave()
        if not isinstance(exception, DownloadTimeoutError) or AS_IT_IS in request.meta:
            return
        troubles, hurried = self._troubles_of(request), request.meta.pop(_HURRIED, None)
        if not hurried:
            pace.back_off()
        if troubles.note_silence(request.url, bool(hurried)):
            async with pace.alone():
                await RefusalCheck(self._crawler, pace, troubles, self._longest_wait).of_silence(request)
        if hurried:
            raise DownloadTimeoutError(f"no full answer within {hurried:.3g} s, after other pages had hung")


@contextmanager
def _failing_the_run(request: Request) -> Iterator[None]:
    """A store that cannot be written to is no fault of the page's."""
    try:
        yield
    except WebmonError as error:
        request.meta[ACCESS].status.fail(str(error))
        raise
