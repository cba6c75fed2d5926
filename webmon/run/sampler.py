"""Takes a sample of a page: for the first look and for asking again alike."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import cached_property, lru_cache
from string import punctuation
from typing import Any
from urllib.parse import quote_from_bytes

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response, TextResponse

from webmon.content.challenge import is_challenge
from webmon.content.document import Capture, Unreadable
from webmon.content.filters import Filters
from webmon.content.kinds import kind_of
from webmon.content.reader import read, read_stored
from webmon.content.refresh import refresh_target
from webmon.content.urls import host_of, identity, likeness, normalise, resolve
from webmon.crawl.session import Session
from webmon.run.failures import SIGNED_OUT, Barred, describe_exception, describe_status
from webmon.run.pages import Sample, Visit
from webmon.run.site import SiteRun

ERRAND = "webmon_errand"
RUN = "webmon_run"
FOR_A_PAGE = "webmon_for_a_page"  # a large file is then watched by its headers
AS_IT_IS = "webmon_as_it_is"  # a repeat of a request that the middlewares have already prepared
REDIRECTS = (301, 302, 303, 307, 308)
_SIGN_IN = re.compile(r"log-?[io]n|sign-?[io]n|\bsso\b|saml|oauth|authorize|/auth\b", re.IGNORECASE)
_LONGEST_LOGIN_PAGE = 3_000  # characters
CHALLENGE = "a bot challenge was served in place of the page"


@dataclass
class Errand:
    """Goes with a request, in its meta, through every redirect and retry."""

    run: SiteRun
    visit: Visit
    first_look: bool = True
    hops: list[tuple[int, str]] = field(default_factory=list)  # the status and target of each redirect followed
    last: Sample | None = None  # an earlier sample, which spares parsing the same bytes again
    follows: Callable[[str], bool] | None = None  # for a request that is not for a page: which redirects it may follow
    with_cookies: bool = False  # all of them, and not only those that the site needs
    given_cookies: set[str] = field(default_factory=set)  # names of those that its redirects have set
    is_aside: bool = False  # made for webmon's own purposes, so the cookies that it is given are not the run's

    @cached_property
    def session(self) -> Session:
        return self.run.session.copy() if self.is_aside else self.run.session

    @property
    def has_come_back(self) -> bool:
        """Whether its redirects were a detour, as to a page that sets a cookie."""
        return bool(self.hops) and identity(self.hops[-1][1]) == identity(self.visit.url)

    @property
    def is_for_a_page(self) -> bool:
        return self.follows is None

    def may_follow(self, target: str) -> bool:
        run, visit = self.run, self.visit
        if identity(target) == identity(visit.url):
            return True
        if self.follows:
            return self.follows(target)
        if run.partial or not visit.linked or not run.route.may_lead(visit, target):
            return False
        if run.arguments.credentials:  # only its end shows whether a redirect leads to the login page
            return True
        if visit.known and run.route.leads_home(visit, target):
            return False
        return target not in run.frontier and target not in run.watched  # those get a visit of their own

    def request(self, url: str | None = None, **options: Any) -> Request:
        url = url or self.visit.spelling
        meta = run_meta(self.run, url) | {ERRAND: self, FOR_A_PAGE: self.is_for_a_page}
        return Request(url, meta=meta, dont_filter=True, **options)


def run_meta(run: SiteRun, url: str) -> dict[str, Any]:
    """For any request that a run makes. A stranger's goes through no proxy, which would hide its address."""
    return {RUN: run, "verbatim_url": True, "download_slot": host_of(url)} | ({"proxy": None} if run.public else {})


class Sampler:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self.extract: Callable[[SiteRun, Visit, Sample, bool], Awaitable[None]] | None = None  # the hooks' part

    async def ask_again(self, run: SiteRun, visit: Visit, last: Sample | None = None) -> Sample:
        # A sign-in may be renewed with any answer, so there the cookies are kept.
        sample = await self._ask(
            Errand(run, visit, first_look=False, last=last, is_aside=not run.arguments.credentials)
        )
        if self.extract and run.hooks:
            await self.extract(run, visit, sample, False)
        return sample

    async def look_aside(self, run: SiteRun, url: str) -> Sample:
        """At an address that is not being checked."""
        return await self._ask(Errand(run, Visit(url, 1, linked=False), first_look=False, is_aside=True))

    async def _ask(self, errand: Errand) -> Sample:
        request = errand.request(headers={"Cache-Control": "no-cache", "Pragma": "no-cache"})
        request.meta["dont_retry"] = True
        try:
            answer: Any = await self._crawler.engine.download_async(request)
        except Exception as error:  # noqa: BLE001 - any failure to download is this sample's error
            answer = error
        else:
            await self.read_ahead(errand, answer)
        return self.read(errand, answer)[0]

    def read(self, errand: Errand, answer: Response | BaseException) -> list[Sample]:
        """A sample of the visited address, and one of each address that it redirected to."""
        run, visit = errand.run, errand.visit
        urls, statuses = [visit.url], list[int]()
        for status, url in errand.hops:
            passed = [identity(each) for each in urls]
            if identity(url) in passed:  # a detour, as to a page that sets a cookie
                back = passed.index(identity(url))
                del urls[back + 1 :], statuses[back:]
            else:
                urls.append(url)
                statuses.append(status)
        if visit.is_start and errand.first_look:
            run.route.settle(urls)
        samples = [Sample(url, time.time(), status) for url, status in zip(urls, statuses, strict=False)]
        for sample, target in zip(samples, urls[1:], strict=True):
            _read_redirect(errand, sample, target)
        samples.append(_sample(errand, urls[-1], answer))
        if run.arguments.credentials and _is_signed_out(errand, samples):
            return [Sample(visit.url, time.time(), samples[0].status, SIGNED_OUT)]
        return samples

    async def read_ahead(self, errand: Errand, response: Response) -> None:
        """Has a document, and its stored version, read in a thread, so that `read` holds up no download."""
        capture, stored = (
            Capture(response.url, response.status, _content_type(response), response.body),
            errand.visit.stored,
        )
        if response.status != 200 or kind_of(capture) not in ("pdf", "word", "sheet", "feed"):
            return
        same = stored is not None and stored.digest == capture.digest
        if not (same and stored and stored.recipe == errand.run.recipe):
            for each in [
                capture,
                *([errand.run.staging.capture(stored)] if stored and not same and stored.status < 300 else ()),
            ]:
                await asyncio.to_thread(read_stored, each, Filters())


def _is_signed_out(errand: Errand, samples: list[Sample]) -> bool:
    last = samples[-1]
    if last.forward and not last.is_alias:
        return _SIGN_IN.search(last.forward) is not None
    if not (last.document and last.document.asks_for_password):
        return False
    led_there = len(samples) > 1 and likeness(last.url) != likeness(errand.visit.url)
    # Where there is a stored version, the run compares with that instead.
    cold = errand.visit.is_start and not errand.visit.stored and not errand.run.arguments.credentials.auth
    return (led_there or cold) and last.document.size < _LONGEST_LOGIN_PAGE


def _sample(errand: Errand, url: str, answer: Response | BaseException) -> Sample:
    sample = Sample(url, time.time())
    if not isinstance(answer, Response):
        sample.error, sample.barred = describe_exception(answer), isinstance(answer, Barred)
        return sample
    sample.status = answer.status
    served = http_date(header(answer, b"Date")) or sample.checked_at
    age = header(answer, b"Age")
    sample.skew = served - sample.checked_at
    sample.clock = served - (int(age) if age.isdecimal() and len(age) < 10 else 0)
    if errand.run.hooks:
        sample.headers = {name.decode("latin-1").lower(): header(answer, name) for name in answer.headers}
    known = errand.visit.stored if errand.first_look and url == errand.visit.url else None

    if header(answer, b"Cf-Mitigated") == "challenge" or header(answer, b"X-Amzn-Waf-Action"):
        sample.error = CHALLENGE
    elif answer.status == 304 and known and _was_conditional(answer):
        pass
    elif target := redirect_target(answer):
        _read_redirect(errand, sample, target)
    elif not 200 <= answer.status < 300 or answer.status == 206:
        sample.error = describe_status(answer.status)
    else:
        sample.capture = Capture(url, answer.status, _content_type(answer), answer.body)
        sample.refresh = _refresh(answer)
        if not sample.refresh:  # a 304 would not repeat it
            sample.etag, sample.last_modified = _validators(answer, served)
        same = known and (known.digest, known.content_type) == (sample.capture.digest, sample.capture.content_type)
        if errand.last and errand.last.capture == sample.capture:
            sample.capture, sample.document = errand.last.capture, errand.last.document
        elif not (same and known and known.recipe == errand.run.recipe):
            try:
                sample.document = read(sample.capture, errand.run.arguments.filters)
            except Unreadable as why:
                sample.error = str(why)
            if sample.document and is_challenge(sample.capture, sample.document):
                sample.error, sample.document = CHALLENGE, None
    return sample


def _read_redirect(errand: Errand, sample: Sample, target: str) -> None:
    sample.clock = sample.clock or sample.checked_at + errand.run.skew
    address = errand.run.fresh.address(normalise(target) or target)
    sample.capture = Capture(sample.url, sample.status or 302, "", address.encode())
    sample.document = read(sample.capture, errand.run.arguments.filters)
    sample.forward = sample.document.forward
    sample.is_alias = sample.forward is not None and errand.run.route.may_lead(errand.visit, sample.forward)


def redirect_target(response: Response) -> str | None:
    location = response.headers.get(b"Location") if response.status in REDIRECTS else None
    return resolve(response.url, quote_from_bytes(location, punctuation + " ")) if location else None


def _refresh(response: Response) -> str | None:
    said = response.headers.get(b"Refresh")
    target = refresh_target(quote_from_bytes(said, punctuation + " ")) if said else ""
    return normalise(resolve(response.url, target) or "") if target else None


def header(response: Response, name: bytes) -> str:
    return (response.headers.get(name) or b"").decode("latin-1").strip()


@lru_cache(maxsize=64)
def http_date(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text.replace("-0000", "GMT"))
    except (ValueError, OverflowError):
        return None
    return moment.timestamp() if 1990 < moment.year < 3000 else None


def _was_conditional(response: Response) -> bool:
    sent = response.request.headers if response.request else {}
    return b"If-None-Match" in sent or b"If-Modified-Since" in sent


def _content_type(response: Response) -> str:
    guess = (
        "text/html"
        if isinstance(response, HtmlResponse)
        else "text/plain"
        if isinstance(response, TextResponse)
        else ""
    )
    return header(response, b"Content-Type") or guess


def _validators(response: Response, served: float) -> tuple[str, str]:
    etag = header(response, b"ETag")
    if etag:
        return etag, ""
    modified = header(response, b"Last-Modified")
    # A file that was written this very second may be written again within it.
    return "", modified if (http_date(modified) or served) < served - 1 else ""
