"""The `site` spider: one run of one site."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from scrapy.exceptions import CloseSpider

from webmon.run.arguments import Arguments
from webmon.run.site import SiteRun
from webmon.spiders.host import HostSpider


class SiteSpider(HostSpider):
    name = "site"

    def __init__(self, **given: Any) -> None:
        super().__init__(given)  # ours are not passed on: `start` and `name` would overwrite the spider's own
        self.arguments = Arguments.parse(given)
        self.refused = False
        self._stopping: asyncio.Task[None] | None = None

    async def start(self) -> AsyncIterator[Any]:
        for run in self.judges:
            await self.begin(run)
            if run.fault:
                self.refused = True
                raise CloseSpider("hook")
            for request in self.requests(run):
                yield request

    def on_over(self, run: SiteRun) -> None:
        if run.fault and not self._stopping:
            self._stopping = asyncio.create_task(self.crawler.stop_async())
