"""Finds out, while the host's other requests wait, whether a refusal or a silence is the page's or the host's."""

import asyncio
import time
from itertools import count

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response

from webmon.crawl.pace.failing_sections import Troubles
from webmon.crawl.pace.host_pace import Pace
from webmon.errors import describe_status
from webmon.run.failures import PutOff
from webmon.run.fetch import ACCESS, AS_IT_IS, FETCH, FOR_A_PAGE, WITH_PASSWORD, Fetch
from webmon.run.responses import header, http_date

REFUSALS = (429, 503)
_FIRST_WAIT, _LONGEST_WAIT = 0.25, 30  # seconds, without a Retry-After
_MOST_WAITING = 125  # seconds in all, for a host that serves nothing
_LARGEST_WITNESS = 500_000  # bytes
_SIGNS_OF_A_CACHE = (b"Age", b"X-Cache", b"X-Cache-Status", b"Cache-Status", b"Cf-Cache-Status", b"X-Varnish")
_IS_CACHED = "webmon_is_cached"


def may_be_put_off(request: Request) -> bool:
    fetch: Fetch | None = request.meta.get(FETCH)
    return fetch is not None and fetch.first_look and not fetch.visit.was_put_off


class RefusalCheck:
    def __init__(self, crawler: Crawler, pace: Pace, troubles: Troubles[Request], longest_wait: float) -> None:
        self._crawler, self._pace, self._troubles, self._longest_wait = crawler, pace, troubles, longest_wait

    @staticmethod
    def repeat_of(request: Request) -> Request:
        """Gives a request for the same bytes again, on whose answer no middleware acts."""
        meta = {name: value for name, value in request.meta.items() if name not in (FETCH, ACCESS, "download_timeout")}
        return request.replace(
            meta=meta | {AS_IT_IS: True, "dont_retry": True, "dont_cache": True}, callback=None, errback=None
        )

    @classmethod
    def witness_of(cls, request: Request, response: Response) -> Request | None:
        """A request that shows whether the host serves anything. A cache would answer for it, so it must get past."""
        may_have_acted = response.status in (204, 205, 302, 303, 307) or request.meta.get(WITH_PASSWORD)
        if request.method != "GET" or response.status >= 500 or may_have_acted or len(response.body) > _LARGEST_WITNESS:
            return None
        witness = cls.repeat_of(request)
        witness.meta[_IS_CACHED] = any(name in response.headers for name in _SIGNS_OF_A_CACHE)
        return witness

    async def of_refusal(self, request: Request, response: Response) -> Response:
        """Gives the answer to go by, or raises PutOff."""
        troubles, wait, last_chance = self._troubles, retry_after(response), not may_be_put_off(request)
        is_bare = response.status == 503 and not wait
        if wait > self._longest_wait:
            return self._stay_away(request, response)
        if request.method not in ("GET", "HEAD"):
            self._pace.pause(wait)
            return response
        if is_bare and not self._is_second_look(request):
            worth_waiting = troubles.is_worth_a_check() and not await self._serves_others(request, at_once=2)
        else:
            worth_waiting = not troubles.is_known_to_fail(request.url, last_chance)
        if worth_waiting and not troubles.why_barred(request.url):
            response = await self._wait_out(request, response, last_chance)
            if response.status not in REFUSALS:
                return response
        wait = retry_after(response)
        if wait > self._longest_wait:
            return self._stay_away(request, response)
        if not last_chance and (response.status == 429 or self._retries):
            troubles.note_put_off()
            raise PutOff(max(wait, _FIRST_WAIT))
        if worth_waiting or self._is_second_look(request) or not is_bare:
            request.meta["dont_retry"] = True
        return response

    @property
    def _retries(self) -> bool:
        return self._crawler.settings.getbool("RETRY_ENABLED") and self._crawler.settings.getint("RETRY_TIMES") > 0

    @staticmethod
    def _is_second_look(request: Request) -> bool:
        fetch: Fetch | None = request.meta.get(FETCH)
        return fetch is not None and fetch.first_look and fetch.visit.was_put_off

    async def _wait_out(self, request: Request, response: Response, last_chance: bool) -> Response:
        """Asks again after ever longer waits, until the page is served or others are served without it."""
        status, waited = response.status, 0.0
        patience = self._troubles.patience(request.url, status, last_chance)
        for attempt in count():
            wait = max(retry_after(response), min(_FIRST_WAIT * 2**attempt, _LONGEST_WAIT, _MOST_WAITING - waited))
            self._pace.pause(wait)
            waited += wait
            response = (await self._ask(self.repeat_of(request), request)).replace(request=request)
            if response.status not in REFUSALS:
                # Under a limit, a request right behind this one is refused.
                needs_proof = self._pace.needs_proof and self._troubles.witness(request.url) is not None
                self._pace.slow_down(
                    waited, attempt + 1, not await self._serves_others(request) if needs_proof else None
                )
                self._troubles.note_limited()
                break
            if retry_after(response) > self._longest_wait:
                break
            if waited >= patience and await self._serves_others(request):
                self._troubles.note_failing(request.url, status, last_chance)
                break
            if waited >= _MOST_WAITING:
                why = f"the server refused every request for {waited:.0f} s ({describe_status(response.status)})"
                self._troubles.bar_host(request.url, why)
                self._pace.slow_down(waited, attempt + 1)  # so that the next run gets further
                break
        return response

    def _stay_away(self, request: Request, response: Response) -> Response:
        request.meta["dont_retry"] = True
        why = f"the server told us to wait {retry_after(response):,.0f} s, over WEBMON_MAX_RETRY_AFTER"
        if response.status == 429 and self._troubles.bar_section(request.url, why):  # a 503 may be this page's alone
            self._pace.refusal = why
        return response

    async def _serves_others(self, request: Request, at_once: int = 1) -> bool:
        """Says whether a page that was served before is served now. With no such page, it says yes."""
        witness = self._troubles.witness(request.url)
        asking = [self._ask(witness, request) for _ in range(at_once)] if witness else []
        answers = await asyncio.gather(*asking, return_exceptions=True)
        return not any(isinstance(each, Response) and each.status in REFUSALS for each in answers)

    async def of_silence(self, request: Request) -> None:
        """Gives the host up unless a page that it served before still answers. robots.txt is no page."""
        witness = self._troubles.witness(request.url)
        if witness and witness.meta.get(FOR_A_PAGE):
            answers = await asyncio.gather(self._ask(witness, request), return_exceptions=True)
            if not isinstance(answers[0], DownloadTimeoutError):
                return
        self._troubles.bar_host(request.url, "the server has stopped answering")

    async def _ask(self, repeat: Request, beside: Request) -> Response:
        access = {ACCESS: beside.meta[ACCESS]} if ACCESS in beside.meta else {}
        url = repeat.url
        if repeat.meta.get(_IS_CACHED):
            url += f"{'&' if '?' in url else '?'}_={time.time_ns()}"
        return await self._crawler.engine.download_async(repeat.replace(url=url, meta=repeat.meta | access))


def retry_after(response: Response) -> float:
    value = header(response, b"Retry-After")
    if value.isdecimal():
        return float(value)
    until = http_date(value)
    return max(0, until - (http_date(header(response, b"Date")) or time.time())) if until else 0
