"""Drives one run through Scrapy: its visits become requests, and their answers become items."""

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.http import Response
from scrapy.spiders import CrawlSpider
from twisted.python.failure import Failure

from webmon.content.urls import WEB_SCHEMES
from webmon.detect.pages import Page, Sample, Visit
from webmon.errors import WebmonError
from webmon.items import PageItem
from webmon.run.callback_output import OUTPUT, CallbackOutput
from webmon.run.failures import PutOff
from webmon.run.fetch import ACCESS, FETCH, Fetch
from webmon.run.rules import RuleRunner
from webmon.run.settling import Settling
from webmon.run.site_run import SiteRun

# For the requests that fetch nothing.
CARRIER = dict.fromkeys(("dont_cache", "dont_obey_robotstxt", "dont_merge_cookies", "dont_retry"), True)

Followed = list[tuple[Page, Response | None]]  # with the response that the spider's rules were given


class RunDriver:
    """`on_over` is called once the run has nothing more to do, or has met a fault."""

    def __init__(self, spider: CrawlSpider, run: SiteRun, on_over: Callable[[SiteRun], None]) -> None:
        self._crawler, self._run, self._on_over = spider.crawler, run, on_over
        self._dispatcher, self._status = run.dispatcher, run.access.status
        self._rules = RuleRunner(spider, run.reader) if RuleRunner.is_needed_by(spider) else None
        run.sampler.keeps_headers |= self._rules is not None
        self._is_waking = False

    def wake(self) -> None:
        """Has a callback run if there is work, since only a callback can give requests and items."""
        if self._is_waking or not self._crawler.crawling:
            return
        try:
            self._is_waking = self._dispatcher.has_work()
        except WebmonError as error:
            self._status.fail(str(error))
        if self._is_waking:
            self._carry(self._woken)
        elif self._status.fault or not self._dispatcher.pending:
            self._on_over(self._run)

    def look_for_late_pages(self) -> None:
        self._run.keep_the_deadline()
        if self._dispatcher.awaits_answers or self._status.fault:
            self.wake()

    def fail(self, why: str) -> None:
        self._status.fail(why)
        self._is_waking = False
        self.wake()

    def requests(self, given: CallbackOutput, pages: Sequence[Page] = ()) -> Iterator[Request]:
        """Gives what can be asked for now. `pages` are those that go out as items from the same callback."""
        visits: list[Visit] = []
        given.on_end.append(partial(self._output_ended, given.not_through, visits, pages))
        while not self._status.fault and (work := self._dispatcher.take()):
            if isinstance(work, Page):
                self._carry(partial(self._hand_on, "", [(work, None)]))
                continue
            if isinstance(work, Settling):
                if self._crawler.crawling:
                    self._carry(self._settle)
                continue
            visits.append(work)
            given.not_through.add(id(work))
            options = self._rules.request_options(work.url) if self._rules else {}
            yield self._run.sampler.first_look(work).request(callback=self._answered, errback=self._failed, **options)

    def opening_requests(self, given: CallbackOutput) -> list[Request]:
        """Begins the run within a callback that is not its own, so a fault has to be caught here."""
        try:
            return list(self.requests(given))
        except WebmonError as error:
            self._status.fail(str(error))
            return []

    def _carry(self, callback: Callable[[Response], AsyncIterator[Any]]) -> None:
        meta = {**CARRIER, ACCESS: self._run.access}
        self._crawler.engine.crawl(Request("data:,", callback, meta=meta, priority=1, dont_filter=True))

    def _woken(self, response: Response) -> AsyncIterator[Any]:
        self._is_waking = False
        return self._hand_on("", [], response)

    async def _settle(self, response: Response) -> AsyncIterator[Any]:
        for page in await self._dispatcher.settle(lambda: self._crawler.crawling):
            self._follow_page(page.visit.url, page)
        async for output in self._hand_on("", [], response):
            yield output

    async def _answered(self, response: Response) -> AsyncIterator[Any]:
        if self._status.fault:
            return
        run, fetch = self._run, response.meta[FETCH]
        samples = await run.sampler.samples(fetch, response)
        if self._status.fault:
            return
        if run.arguments.sitemap and fetch.visit.url == run.arguments.start and response.url.startswith(WEB_SCHEMES):
            await run.read_sitemaps()
        await run.fresh_trial.examine(fetch.visit, samples[-1])
        async for output in self._hand_on(fetch.visit.url, self._follow(fetch.visit, samples), response):
            yield output

    def _failed(self, failure: Failure) -> None:
        """An errback's items would skip the spider middlewares, so they go out through a callback."""
        fetch: Fetch = failure.request.meta[FETCH]  # type: ignore[attr-defined]
        assert failure.value
        if isinstance(failure.value, PutOff):
            self._dispatcher.put_off(fetch.visit, failure.value.seconds)
        elif not self._status.fault:
            followed = self._follow(fetch.visit, self._run.sampler.samples_of_a_failure(fetch, failure.value))
            self._carry(partial(self._hand_on, fetch.visit.url, followed))
        self.wake()

    def _follow(self, visit: Visit, samples: list[Sample]) -> Followed:
        return [(page, self._follow_page(visit.url, page)) for page in self._dispatcher.receive(visit, samples)]

    def _follow_page(self, linked_as: str, page: Page) -> Response | None:
        leads = self._run.reader.leads(page.visit, page.sample)
        response = self._rules.response(linked_as, page, leads) if self._rules else None
        if self._rules and response and leads:
            leads = self._rules.pick(linked_as, response, leads)
        if leads:
            self._run.planner.follow(page, leads)
        return response

    async def _hand_on(self, linked_as: str, followed: Followed, response: Response) -> AsyncIterator[Any]:
        # The requests go first, so that downloads go on while these pages are judged.
        for request in self.requests(response.meta[OUTPUT], [page for page, _ in followed]):
            yield request
        for page, seen_by_rules in followed:
            if self._status.fault:
                return
            if not page.was_held:
                self._run.reader.put_back(page.sample)
            yield PageItem(self._run.id, page)
            if self._rules and linked_as:
                async for output in self._rules.call_back(linked_as, page, seen_by_rules):
                    yield output

    def _output_ended(self, not_through: set[int], visits: list[Visit], pages: Sequence[Page]) -> None:
        try:
            for visit in visits:
                if id(visit) in not_through:
                    self._dispatcher.leave(visit)
            for page in pages:
                self._dispatcher.close(page.visit.url)
        except WebmonError as error:
            self._status.fail(str(error))
        self.wake()
