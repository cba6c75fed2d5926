from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http import Response
from scrapy.spidermiddlewares import depth

from webmon.run.fetch import ACCESS


class DepthMiddleware(depth.DepthMiddleware):
    """Scrapy's, which counts the path that arrived first, for all requests but a run's. The frontier limits those."""

    async def process_spider_output_async(  # type: ignore[override]
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        response.meta.setdefault("depth", 0)
        async for output in result:
            is_limited = isinstance(output, Request) and ACCESS not in output.meta
            if not is_limited or self.get_processed_request(output, response):
                yield output
