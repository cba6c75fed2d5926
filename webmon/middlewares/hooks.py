"""The hook layer as a spider middleware. With no hook set it is not loaded."""

from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webmon.config import Config
from webmon.items import PageItem
from webmon.run.parts import parts_named

if TYPE_CHECKING:
    from webmon.hooks.running import RunHooks


class HookMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        from webmon.hooks.extraction import add_results

        self._add_results = add_results
        self._hooks: dict[int, RunHooks] = parts_named(crawler, "hooks")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not Config.load(crawler.settings).all_hooks:
            raise NotConfigured
        return cls(crawler)

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for output in result:
            if isinstance(output, PageItem) and not output.page.was_held and (hooks := self._hooks.get(output.run_id)):
                await self._add_results(hooks, output.page.visit, output.page.sample, first_look=True)
            yield output
