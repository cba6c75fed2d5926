from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

FAILED_REQUESTS = "webmon/failed_requests"


class FailureCounter:
    """Counts, for the add-on, the requests that failed. Being outermost, it sees only what no retry has mended."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Response:
        is_answer = response.status in (404, 410) and self._is_handled(request, response.status)
        is_robots_txt = request.url.endswith("/robots.txt") and response.status < 500
        if response.status >= 400 and not (is_answer or is_robots_txt):
            self._crawler.stats.inc_value(FAILED_REQUESTS)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if not isinstance(exception, IgnoreRequest):  # that is a middleware's choice
            self._crawler.stats.inc_value(FAILED_REQUESTS)

    def _is_handled(self, request: Request, status: int) -> bool:
        """Whether the spider has asked to be given this status."""
        settings = self._crawler.settings
        allowed = getattr(self._crawler.spider, "handle_httpstatus_list", settings.getlist("HTTPERROR_ALLOWED_CODES"))
        everything = request.meta.get("handle_httpstatus_all") or settings.getbool("HTTPERROR_ALLOW_ALL")
        return everything or status in map(int, request.meta.get("handle_httpstatus_list", allowed))
