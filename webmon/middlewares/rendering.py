"""`render=1`: hands each HTML page, once it has been fetched like any other, to a browser."""

from typing import TYPE_CHECKING, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response

from webmon.fetch import FETCH, Fetch

if TYPE_CHECKING:
    from webmon.handlers.browser import Browser


class RenderingMiddleware:
    def __init__(self, browser: "Browser") -> None:
        self._browser = browser

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings["PLAYWRIGHT_LAUNCH_OPTIONS"]:
            raise NotConfigured
        from webmon.handlers.browser import Browser

        return cls(Browser(crawler))

    async def process_response(self, request: Request, response: Response) -> Response:
        fetch: Fetch | None = request.meta.get(FETCH)
        if (
            fetch
            and fetch.is_for_a_page
            and fetch.access.renders
            and response.status == 200
            and isinstance(response, HtmlResponse)
        ):
            return await self._browser.render(fetch.access, response)
        return response
