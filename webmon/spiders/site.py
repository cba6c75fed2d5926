"""The `site` spider: turns a run's visits into requests, and their answers into items."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import TYPE_CHECKING, Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response
from scrapy.spiders import CrawlSpider
from twisted.python.failure import Failure

from webmon.config import Config
from webmon.items import PageItem
from webmon.run.arguments import Arguments
from webmon.run.judge import Judge
from webmon.run.pages import Page, Visit
from webmon.run.sampler import ERRAND, Errand, Sampler
from webmon.run.site import HookUse, SiteRun

if TYPE_CHECKING:
    from webmon.hooks.loading import HookSpec

_FOR_OTHERS = ("_job", "_version", "deltafetch_reset")


class SiteSpider(CrawlSpider):
    name = "site"
    config: Config
    sampler: Sampler

    def __init__(self, **given: Any) -> None:
        # Ours are not passed on: `start` and `name` would overwrite the spider's own.
        super().__init__(**{key: given.pop(key) for key in _FOR_OTHERS if key in given})
        self.arguments = Arguments.parse(given)
        self.judges: dict[SiteRun, Judge] = {}
        self.hooks: list[HookSpec] = []
        self.after_item: Callable[[PageItem], Awaitable[None]] | None = None
        self._waking: set[SiteRun] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider.config, spider.sampler = Config.load(crawler.settings), Sampler(crawler)
        if spider.config.hooks:
            from webmon.hooks.loading import load_hooks

            spider.hooks = load_hooks(spider.config)
        crawler.signals.connect(spider._on_scraped, signals.item_scraped)
        crawler.signals.connect(spider._settle, signals.item_dropped)
        crawler.signals.connect(spider._settle, signals.item_error)
        crawler.signals.connect(spider._on_idle, signals.spider_idle)
        return spider

    @property
    def hook_use(self) -> HookUse:
        marks = tuple(f"{hook.mark} {hook.wanted}" for hook in self.hooks)
        return HookUse(marks, follows_links=all(hook.cls.follow_links for hook in self.hooks))

    def host(self, run: SiteRun) -> None:
        self.judges[run] = Judge(run, self.sampler)

    async def start(self) -> AsyncIterator[Any]:
        for run in list(self.judges):
            for request in self._requests(run):
                yield request

    async def parse_with_rules(self, response: Response, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        """Links come from the page's document, or the store, so there are no rules to run."""
        errand: Errand = response.meta[ERRAND]
        for output in self._hand_on(errand.run, errand.run.receive(errand.visit, self.sampler.read(errand, response))):
            yield output

    def _failed(self, failure: Failure) -> Request:
        """An errback's items would skip the spider middlewares, so they go out through a callback."""
        errand: Errand = failure.request.meta[ERRAND]  # type: ignore[attr-defined]
        assert failure.value
        return self._carrier(errand.run, errand.run.receive(errand.visit, self.sampler.read(errand, failure.value)))

    def _hand_on(self, run: SiteRun, pages: list[Page]) -> Iterator[Request | PageItem]:
        yield from self._requests(run)  # first, so that downloads go on while these pages are judged
        for page in pages:
            yield PageItem(run, page)
        yield from self._requests(run)

    def _requests(self, run: SiteRun) -> Iterator[Request]:
        while work := run.take():
            yield (
                Errand(run, work).request(errback=self._failed)
                if isinstance(work, Visit)
                else self._carrier(run, [work])
            )

    def _carrier(self, run: SiteRun, pages: list[Page]) -> Request:
        """A request that fetches nothing: only a callback can give items."""
        return Request("data:,", self._carried, cb_kwargs={"run": run, "pages": pages}, priority=1, dont_filter=True)

    async def _carried(self, response: Response, run: SiteRun, pages: list[Page]) -> AsyncIterator[Any]:
        self._waking.discard(run)
        for output in self._hand_on(run, pages):
            yield output

    def wake(self, run: SiteRun) -> None:
        if run not in self._waking and self.crawler.crawling and run.has_work():
            self._waking.add(run)
            self.crawler.engine.crawl(self._carrier(run, []))

    async def _on_scraped(self, item: Any) -> None:
        if self.after_item and isinstance(item, PageItem):
            await self.after_item(item)  # before the page is settled, since it may queue more
        self._settle(item)

    def _settle(self, item: Any) -> None:
        if isinstance(item, PageItem):
            item.run.settle()
            self.wake(item.run)

    def _on_idle(self) -> None:
        self._waking.clear()
        for run in self.judges:
            run.write_off()
            self.wake(run)
        if self._waking:
            raise DontCloseSpider


def spider_of(crawler: Crawler) -> SiteSpider:
    assert isinstance(crawler.spider, SiteSpider)
    return crawler.spider
