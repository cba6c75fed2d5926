"""What the `site` and `watches` spiders share."""

import asyncio
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.spiders import CrawlSpider
from twisted.python.failure import Failure

from webmon.config import Config
from webmon.crawl.access import Access
from webmon.errors import WebmonError
from webmon.extensions.runs import Runs
from webmon.items import PageItem
from webmon.run.driver import RunDriver
from webmon.run.fetch import ACCESS
from webmon.run.site_run import SiteRun
from webmon.spiders.defaults import apply_defaults, check_settings, spare_slow_imports
from webmon.spiders.rules import EVERY_LINK

_FOR_OTHERS = ("_job", "_version", "deltafetch_reset")
_TICK = 0.5  # seconds


class WebmonSpider(CrawlSpider):
    rules = (EVERY_LINK,)
    runs: Runs

    def __init__(self, given: dict[str, Any]) -> None:
        """Takes the arguments that are meant for Scrapy and scrapyd out of `given`."""
        super().__init__(**{key: given.pop(key) for key in _FOR_OTHERS if key in given})
        self._drivers: dict[Access, RunDriver] = {}

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        apply_defaults(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        check_settings(crawler.settings, Config.load(crawler.settings))
        spare_slow_imports(crawler.settings)
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.signals.connect(spider._on_item_error, signals.item_error)
        crawler.signals.connect(spider._on_fault, signals.spider_error)
        crawler.signals.connect(spider._tick, signals.spider_opened)
        return spider

    def prepare_runs(self, runs: Runs) -> None:
        """Called by that extension before any request, while a WebmonError still refuses the whole crawl."""
        self.runs = runs

    def drive(self, run: SiteRun) -> RunDriver:
        driver = self._drivers[run.access] = RunDriver(self, run, self._let_go)
        return driver

    def _let_go(self, run: SiteRun) -> None:
        if self._drivers.pop(run.access, None):
            self.on_over(run)

    def on_over(self, run: SiteRun) -> None:
        """The run has nothing more to do, or has met a fault."""

    def _tick(self) -> None:
        """A page that hangs sends no signal, and yet the next level must go on without it."""
        for driver in list(self._drivers.values()):
            driver.look_for_late_pages()
        if self.crawler.crawling:
            asyncio.get_running_loop().call_later(_TICK, self._tick)

    def _on_item_error(self, item: Any, failure: Failure, response: Response | Failure | None) -> None:
        if isinstance(item, PageItem):  # any other is a subclass's own
            self._on_fault(failure, response, "a pipeline")

    def _on_fault(self, failure: Failure, response: Response | Failure | None, where: str = "webmon") -> None:
        request, error = getattr(response, "request", None), failure.value
        why = str(error) if isinstance(error, WebmonError) else f"A fault in {where}: {error!r}."
        access = request.meta.get(ACCESS) if request else None
        if request and not access and not request.url.startswith("data:"):
            return  # a subclass's own request, whose fault Scrapy has logged
        if access:
            access.status.fail(why)
        for driver in [driver for each, driver in self._drivers.items() if access in (None, each)]:
            driver.fail(why)
