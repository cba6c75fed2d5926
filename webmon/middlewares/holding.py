"""The last spider middleware: keeps back the pages whose verdict must wait for the rest of the site."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy.http import Response

from webmon.items import PageItem


class HoldingMiddleware:
    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for output in result:
            if not isinstance(output, PageItem) or output.page.was_held or not output.run.hold(output.page):
                yield output
