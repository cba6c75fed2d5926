"""For `webmon compare`: reads the old site's host, where the new site names it, as the new site's own."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webmon.content.rehosting import Rehosting
from webmon.run.fetch import FOR_A_PAGE


class RehostingMiddleware:
    def __init__(self, rehosting: Rehosting) -> None:
        self._rehosting = rehosting

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Rehosting(*crawler.settings.getlist("COMPARED_SITES")))

    def process_response(self, request: Request, response: Response) -> Response:
        if not (request.meta.get(FOR_A_PAGE) and response.status == 200):
            return response
        return response.replace(body=self._rehosting.of_the_new_site(response.body))
