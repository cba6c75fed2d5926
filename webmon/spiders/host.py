"""What both spiders do: turn their runs' visits into requests, and the answers into items."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING, Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response
from scrapy.spiders import CrawlSpider
from twisted.python.failure import Failure

from webmon.config import Config
from webmon.content.urls import WEB_SCHEMES
from webmon.errors import WebmonError
from webmon.items import PageItem
from webmon.run.arguments import Arguments
from webmon.run.failures import PutOff
from webmon.run.judge import Judge
from webmon.run.pages import Page, Visit
from webmon.run.sampler import ERRAND, RUN, Errand, Sampler
from webmon.run.site import HookUse, SiteRun
from webmon.store.hints import Hint
from webmon.store.hold import SiteHold

if TYPE_CHECKING:
    from webmon.hooks.layer import HookLayer
    from webmon.hooks.loading import HookSpec

_FOR_OTHERS = ("_job", "_version", "deltafetch_reset")


class HostSpider(CrawlSpider):
    config: Config
    sampler: Sampler

    def __init__(self, given: dict[str, Any]) -> None:
        """Takes the arguments that are meant for Scrapy and scrapyd out of `given`."""
        super().__init__(**{key: given.pop(key) for key in _FOR_OTHERS if key in given})
        self.judges: dict[SiteRun, Judge] = {}
        self.hooks: list[HookSpec] = []
        self.no_browser = "The browser was not started, since this watch is newer than the run."
        self.hook_layer: HookLayer | None = None
        self._waking: set[SiteRun] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider.config, spider.sampler = Config.load(crawler.settings), Sampler(crawler)
        if spider.config.hooks:
            from webmon.hooks.loading import load_hooks

            try:
                spider.hooks = load_hooks(spider.config)
            except WebmonError as error:
                spider.on_bad_hook(error)
        crawler.signals.connect(spider._on_scraped, signals.item_scraped)
        crawler.signals.connect(spider._settle, signals.item_dropped)
        crawler.signals.connect(spider._on_fault, signals.item_error)
        crawler.signals.connect(spider._on_fault, signals.spider_error)
        crawler.signals.connect(spider._on_idle, signals.spider_idle)
        crawler.signals.connect(spider._watch_the_time, signals.spider_opened)
        return spider

    def on_bad_hook(self, error: WebmonError) -> None:
        raise error

    def open_run(
        self,
        hold: SiteHold,
        arguments: Arguments,
        depth_limit: int,
        concurrency: int = 0,
        only: list[Hint] | None = None,
    ) -> SiteRun:
        marks = tuple(f"{hook.mark} {hook.wanted}" for hook in self.hooks)
        hooks = HookUse(
            marks,
            follows_links=all(hook.cls.follow_links for hook in self.hooks),
            names=tuple(hook.name for hook in self.hooks),
        )
        window = concurrency or 2 * self.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        try:
            run = SiteRun(hold, self.config, arguments, depth_limit, window, hooks, only)
        except WebmonError:
            hold.release()
            raise
        self.judges[run] = Judge(run, self.sampler)
        return run

    async def begin(self, run: SiteRun) -> None:
        """What cannot be set up is the run's fault, before any page is asked for."""
        try:
            run.load_cookies()
            if run.arguments.filters.render and not self.settings["PLAYWRIGHT_LAUNCH_OPTIONS"]:
                raise WebmonError(self.no_browser)
            if self.hook_layer and run.hooks:
                await self.hook_layer.start(run)
        except WebmonError as error:
            run.fault = str(error)

    def on_over(self, run: SiteRun) -> None:
        """The run has nothing more to do, or has met a fault."""

    async def parse_with_rules(self, response: Response, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        """Links come from the page's document, or the store, so there are no rules to run."""
        errand: Errand = response.meta[ERRAND]
        if errand.run.fault:
            return
        run = errand.run
        await self.sampler.read_ahead(errand, response)
        samples = self.sampler.read(errand, response)
        if (
            run.arguments.sitemap
            and not run.partial
            and errand.visit.url == run.arguments.start
            and response.url.startswith(WEB_SCHEMES)
        ):
            from webmon.run.sitemaps import add_sitemap_pages

            await add_sitemap_pages(self.crawler, run)
        await self.judges[run].fresh_links.examine(errand.visit, samples[-1])
        for output in self._hand_on(run, run.receive(errand.visit, samples)):
            yield output

    def _failed(self, failure: Failure) -> Request | None:
        """An errback's items would skip the spider middlewares, so they go out through a callback."""
        errand: Errand = failure.request.meta[ERRAND]  # type: ignore[attr-defined]
        assert failure.value
        if errand.run.fault:
            return None
        if isinstance(failure.value, PutOff):
            errand.run.put_off(errand.visit, failure.value.seconds)
            return self._carrier(errand.run, [])
        return self._carrier(errand.run, errand.run.receive(errand.visit, self.sampler.read(errand, failure.value)))

    def _hand_on(self, run: SiteRun, pages: list[Page]) -> Iterator[Request | PageItem]:
        yield from self.requests(run)  # first, so that downloads go on while these pages are judged
        for page in pages:
            if not run.fault:
                yield PageItem(run, page)
        yield from self.requests(run)
        self.wake(run)

    def requests(self, run: SiteRun) -> Iterator[Request]:
        while work := run.take():
            yield (
                Errand(run, work).request(errback=self._failed)
                if isinstance(work, Visit)
                else self._carrier(run, [work])
            )

    def _carrier(self, run: SiteRun, pages: list[Page]) -> Request:
        """A request that fetches nothing: only a callback can give items."""
        arguments = {"run": run, "pages": pages}
        return Request("data:,", self._carried, meta={RUN: run}, cb_kwargs=arguments, priority=1, dont_filter=True)

    async def _carried(self, response: Response, run: SiteRun, pages: list[Page]) -> AsyncIterator[Any]:
        self._waking.discard(run)
        for output in self._hand_on(run, pages):
            yield output

    def wake(self, run: SiteRun) -> None:
        if run in self._waking or run not in self.judges or not self.crawler.crawling:
            return
        try:
            busy = run.has_work()
        except WebmonError as error:
            run.fault, busy = str(error), False
        if busy:
            self._waking.add(run)
            self.crawler.engine.crawl(self._carrier(run, []))
        elif run.fault or not run.pending:
            self.on_over(run)

    def _watch_the_time(self) -> None:
        """A page that hangs sends no signal, and yet the next level must go on without it."""
        for run in list(self.judges) if self.crawler.engine.running else ():
            if run.is_waiting_for_answers:
                self.wake(run)
        if self.crawler.crawling:
            asyncio.get_running_loop().call_later(0.5, self._watch_the_time)

    def _on_fault(self, failure: Failure, response: Response | Failure | None) -> None:
        request = getattr(response, "request", None)
        error = failure.value
        for run in [request.meta[RUN]] if request and RUN in request.meta else list(self.judges):
            run.fault = run.fault or (
                str(error) if isinstance(error, WebmonError) else f"A fault in webmon: {error!r}."
            )
            self._waking.discard(run)
            self.wake(run)

    async def _on_scraped(self, item: Any) -> None:
        if self.hook_layer and isinstance(item, PageItem):
            await self.hook_layer.after_results(item)  # before the page is settled, since it may queue more
        self._settle(item)

    def _settle(self, item: Any) -> None:
        if isinstance(item, PageItem):
            item.run.settle()
            self.wake(item.run)

    def _on_idle(self) -> None:
        self._waking.clear()
        for run in list(self.judges):
            run.write_off()
            self.wake(run)
        if self._waking:
            raise DontCloseSpider


def spider_of(crawler: Crawler) -> HostSpider:
    assert isinstance(crawler.spider, HostSpider)
    return crawler.spider
