"""The hook layer as a spider middleware. With no hook set it is not loaded."""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webmon.items import PageItem
from webmon.spiders.host import HostSpider


class HookMiddleware:
    def __init__(self, crawler: Crawler, spider: HostSpider) -> None:
        from webmon.hooks.extraction import Extraction
        from webmon.hooks.layer import HookLayer

        self._spider = spider
        self._layer = spider.hook_layer = HookLayer(crawler, spider.config, spider.hooks)
        self._extract = spider.sampler.extract = Extraction(self._layer)
        crawler.signals.connect(self._stop, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not (isinstance(crawler.spider, HostSpider) and crawler.spider.hooks):
            raise NotConfigured
        return cls(crawler, crawler.spider)

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for output in result:
            if isinstance(output, PageItem) and output.run.hooks and not output.page.was_held:
                await self._extract(output.run, output.page.visit, output.page.sample, first_look=True)
            yield output

    async def _stop(self) -> None:
        for run in list(self._spider.judges):
            await self._layer.stop(run)
