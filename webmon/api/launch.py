"""Runs one of webmon's spiders to its end, for `scrapy crawl`, the `webmon` command and `webmon.check` alike."""

import logging
import sys
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import BaseSettings, Settings

from webmon.config import Config
from webmon.errors import WebmonError
from webmon.extensions.runs import Runs
from webmon.report.styled import printable
from webmon.runtime.collector import spare_what_is_loaded
from webmon.spiders.site import SiteSpider
from webmon.store.database import Database
from webmon.store.rows import Outcome

FAILED, REFUSED, INTERRUPTED = 1, 2, 130

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    status: int  # for the process to exit with
    problems: list[str] = field(default_factory=list)  # those that the store could not be told of
    stored_runs: list[int] = field(default_factory=list)


def crawl_settings(given: Mapping[str, Any], depth: int | None, concurrency: int | None) -> dict[str, Any]:
    settings = dict(given)
    if depth is not None:
        settings["DEPTH_LIMIT"] = depth
    if concurrency is not None:
        settings = {"CONCURRENT_REQUESTS": 4 * concurrency, **settings, "CONCURRENT_REQUESTS_PER_DOMAIN": concurrency}
    return settings


def new_process(given: Mapping[str, Any]) -> AsyncCrawlerProcess:
    """Makes a crawler process with the project's settings, whatever the working directory."""
    settings = Settings()
    settings.setmodule("webmon.settings", priority="project")
    settings.setdict(dict(given), priority="cmdline")
    return AsyncCrawlerProcess(settings)


def launch(process: AsyncCrawlerProcess, arguments: Mapping[str, Any], spider: str | type[Spider] = "site") -> int:
    """Prints what went wrong, and gives the exit status."""
    result = run_spider(process, spider, arguments)
    complain_of(result, process.settings)
    return result.status


def complain_of(result: Result, settings: BaseSettings) -> None:
    for problem in result.problems:
        _complain(settings, problem)


def run_spider(process: AsyncCrawlerProcess, spider: str | type[Spider], arguments: Mapping[str, Any]) -> Result:
    try:
        crawler = process.create_crawler(spider)
        crawling = process.crawl(crawler, **arguments)
        spare_what_is_loaded()
        process.start()
        spare_what_is_loaded()
        if not crawling.done():  # a second Ctrl-C
            return Result(INTERRUPTED)
        crawling.result()
    except WebmonError as error:
        return Result(REFUSED, [str(error)])
    return _result_of(crawler)


def _result_of(crawler: Crawler) -> Result:
    """Sums up a crawler that has stopped. A site that is watched has its subscribers told of this run too."""
    runs = crawler.get_extension(Runs)
    assert runs
    status = FAILED if runs.outcomes[Outcome.DOWN] or runs.outcomes[Outcome.FAILED] else 0
    if runs.outcomes[Outcome.INTERRUPTED]:
        status = INTERRUPTED
    if isinstance(crawler.spider, SiteSpider):
        if runs.queued:
            _deliver(crawler.settings)
        if crawler.spider.could_not_begin:
            status = REFUSED
    return Result(status, runs.problems, runs.stored)


def _deliver(settings: BaseSettings) -> None:
    """A failure waits for the next try."""
    from webmon.notify.worker import DeliveryWorker

    config = Config.load(settings)
    try:
        with closing(Database(config.home, config.database_url)) as database:
            DeliveryWorker(database, config, say=partial(_complain, settings)).deliver()
    except WebmonError as error:
        _complain(settings, str(error))


def _complain(settings: BaseSettings, message: str) -> None:
    if settings["LOG_FILE"]:
        logger.error("%s", printable(message))
    print(f"webmon: {printable(message)}", file=sys.stderr)
