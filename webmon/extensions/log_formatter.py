import logging
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.logformatter import LogFormatter, LogFormatterResult
from twisted.python.failure import Failure

from webmon.errors import WebmonError
from webmon.run.fetch import WITH_PASSWORD


class QuietLogFormatter(LogFormatter):
    """Builds no record for each page unless it would be shown, and no traceback for what the summary says."""

    def crawled(self, request: Request, response: Response, spider: Spider) -> Any:
        is_shown = _debugging(spider) and not request.meta.get(WITH_PASSWORD)  # a form may put it into its address
        return super().crawled(request, response, spider) if is_shown else None

    def scraped(self, item: Any, response: Response | Failure | None, spider: Spider) -> Any:
        return super().scraped(item, response, spider) if _debugging(spider) else None

    def spider_error(
        self, failure: Failure, request: Request, response: Response | Failure, spider: Spider
    ) -> LogFormatterResult:
        return _lowered(super().spider_error(failure, request, response, spider), failure.value)

    def item_error(
        self, item: Any, exception: BaseException, response: Response | Failure | None, spider: Spider
    ) -> LogFormatterResult:
        return _lowered(super().item_error(getattr(item, "url", item), exception, response, spider), exception)


def _debugging(spider: Spider) -> bool:
    return spider.settings["LOG_LEVEL"] in ("DEBUG", logging.DEBUG)


def _lowered(entry: LogFormatterResult, error: BaseException | None) -> LogFormatterResult:
    if isinstance(error, WebmonError):
        entry["level"] = logging.DEBUG
    return entry
