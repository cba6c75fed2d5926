"""The hook layer as a spider middleware. With no hook set it is not loaded."""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, NotConfigured
from scrapy.http import Response

from webmon.errors import WebmonError
from webmon.extensions.lifecycle import run_refused
from webmon.items import PageItem
from webmon.spiders.site import SiteSpider


class HookMiddleware:
    def __init__(self, crawler: Crawler, spider: SiteSpider) -> None:
        from webmon.hooks.extraction import Extraction
        from webmon.hooks.layer import HookLayer

        self._crawler = crawler
        self._spider = spider
        self._run = next(iter(spider.judges))
        self.layer = HookLayer(crawler, spider.config, spider.hooks)
        self._extract = spider.sampler.extract = Extraction(
            self.layer, 2 * spider.config.hook_threads * len(spider.hooks)
        )
        spider.after_item = self.layer.after_results
        crawler.signals.connect(self._stop, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not (isinstance(crawler.spider, SiteSpider) and crawler.spider.hooks):
            raise NotConfigured
        return cls(crawler, crawler.spider)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        try:
            await self.layer.start(self._run)
        except WebmonError as error:
            self._crawler.signals.send_catch_log(run_refused, why=str(error))
            raise CloseSpider("hook") from None
        async for output in start:
            yield output

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for output in result:
            if isinstance(output, PageItem) and not output.page.was_held:
                await self._extract(output.run, output.page.visit, output.page.sample, first_look=True)
            yield output

    async def _stop(self) -> None:
        await self.layer.stop(self._run)
        self.layer.note_faults(self._run)
