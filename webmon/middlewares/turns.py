"""The outermost spider middleware: tells each Turn which of its requests got through, and when its items are done."""

from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from webmon.fetch import ACCESS, FETCH
from webmon.items import PageItem
from webmon.run_parts import parts_named
from webmon.turns import TURN, Turn

if TYPE_CHECKING:
    from webmon.hooks.running import RunHooks


class TurnMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._hooks: dict[int, RunHooks] = parts_named(crawler, "hooks")
        crawler.signals.connect(self._item_scraped, signals.item_scraped)
        crawler.signals.connect(self._item_left, signals.item_dropped)
        crawler.signals.connect(self._item_left, signals.item_error)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        turn = Turn()
        if ACCESS in response.meta or TURN in response.meta:
            response.meta[TURN] = turn
        try:
            async for output in result:
                if isinstance(output, Request):
                    if fetch := output.meta.get(FETCH):
                        turn.not_through.discard(id(fetch.visit))
                elif output is not None:
                    turn.item_entered()
                yield output
        finally:
            turn.output_ended()

    async def _item_scraped(self, item: Any, response: object) -> None:
        if isinstance(item, PageItem) and (hooks := self._hooks.get(item.run_id)):
            await hooks.after_results(item)  # within the turn, since it may queue more pages
        self._item_left(response)

    def _item_left(self, response: object) -> None:
        if isinstance(response, Response) and (turn := response.meta.get(TURN)):
            turn.item_left()
