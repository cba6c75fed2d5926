"""Runs a spider to its end, for `scrapy crawl` and the `webmon` command alike."""

import gc
import logging
import sys
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import BaseSettings, Settings

from webmon.config import Config, seconds, whole_number
from webmon.errors import WebmonError
from webmon.extensions.lifecycle import Lifecycle
from webmon.handlers.guard import PublicGuard
from webmon.report.styled import printable
from webmon.spiders.site import SiteSpider
from webmon.store.database import Database
from webmon.store.rows import Outcome
from webmon.tls import tls_context

FAILED, REFUSED, INTERRUPTED = 1, 2, 130
_LEAST = {
    "DEPTH_LIMIT": 0,
    "DOWNLOAD_MAXSIZE": 0,
    "RETRY_TIMES": 0,
    "CONCURRENT_REQUESTS": 0,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
}

logger = logging.getLogger(__name__)


def new_process(given: Mapping[str, Any]) -> AsyncCrawlerProcess:
    """With the project's settings, whatever the working directory."""
    settings = Settings()
    settings.setmodule("webmon.settings", priority="project")
    settings.setdict(dict(given), priority="cmdline")
    return AsyncCrawlerProcess(settings)


def launch(process: AsyncCrawlerProcess, arguments: Mapping[str, Any], spider: str = "site") -> int:
    """Gives the exit status."""
    try:
        _check(process.settings)
        crawler = process.create_crawler(spider)
        crawling = process.crawl(crawler, **arguments)
        # What is loaded by now lives to the end, and a crawl makes few cycles: spare the collector both.
        gc.freeze()
        gc.set_threshold(20_000, 20, 20)
        process.start()
        if not crawling.done():  # a second Ctrl-C
            return INTERRUPTED
        crawling.result()
    except WebmonError as error:
        _complain(process.settings, str(error))
        return REFUSED
    lifecycle = crawler.get_extension(Lifecycle)
    assert lifecycle
    for problem in lifecycle.problems:
        _complain(process.settings, problem)
    if isinstance(crawler.spider, SiteSpider):
        if lifecycle.queued:
            _deliver(process.settings)
        if crawler.spider.refused:
            return REFUSED
    if lifecycle.outcomes[Outcome.INTERRUPTED]:
        return INTERRUPTED
    return FAILED if lifecycle.outcomes[Outcome.DOWN] or lifecycle.outcomes[Outcome.FAILED] else 0


def _deliver(settings: BaseSettings) -> None:
    """The site is watched, so its subscribers hear of this run too. A failure waits for the next try."""
    from webmon.notify.courier import Courier

    config = Config.load(settings)
    try:
        with closing(Database(config.home, config.database_url)) as database:
            Courier(database, config, say=partial(_complain, settings)).deliver()
    except WebmonError as error:
        _complain(settings, str(error))


def _check(settings: BaseSettings) -> None:
    config = Config.load(settings)
    PublicGuard(config.public_networks)
    if config.ca_file:
        tls_context(config.ca_file)
    for name, least in _LEAST.items():
        whole_number(name, settings[name], least)
    for name in ("DOWNLOAD_TIMEOUT", "DOWNLOAD_DELAY"):
        seconds(name, settings[name])
    for name in (
        "ROBOTSTXT_OBEY",
        "COOKIES_ENABLED",
        "DOWNLOAD_VERIFY_CERTIFICATES",
        "DELTAFETCH_ENABLED",
        "DELTAFETCH_RESET",
    ):
        try:
            settings.getbool(name)
        except ValueError:
            raise WebmonError(f"{name} must be 1 or 0, not {settings[name]!r}.") from None


def _complain(settings: BaseSettings, message: str) -> None:
    if settings["LOG_FILE"]:
        logger.error("%s", printable(message))
    print(f"webmon: {printable(message)}", file=sys.stderr)
