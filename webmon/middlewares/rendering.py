"""`render=1`: hands each HTML page, once it has been fetched like any other, to the browser. Steps fetch their own."""

import re
from typing import TYPE_CHECKING, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Headers, HtmlResponse, Response

from webmon.browser.finding import find_browser
from webmon.config import Config
from webmon.content.document import Form
from webmon.run.failures import Refusal
from webmon.run.fetch import FETCH, Fetch, stand_down_unless
from webmon.run.responses import header

if TYPE_CHECKING:
    from webmon.browser.rendering import Renderer

_MAY_RUN = re.compile(r"<script|javascript:|\bon[a-z]+\s*=|srcdoc|shadowrootmode", re.IGNORECASE)


class RenderingMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._started: Renderer | None = None
        crawler.signals.connect(self._close, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        stand_down_unless(crawler, lambda given: given.filters.render)
        return cls(crawler)

    @property
    def _renderer(self) -> "Renderer":
        from webmon.browser.rendering import Renderer

        self._started = self._started or Renderer(self._crawler, find_browser(Config.load(self._crawler.settings)))
        return self._started

    async def _close(self) -> None:
        if self._started:
            await self._started.close()

    async def process_request(self, request: Request) -> Response | None:
        fetch: Fetch | None = request.meta.get(FETCH)
        if fetch is None or not fetch.access.credentials.steps:
            return None
        rendered = await self._renderer.first_steps(fetch.access)
        if not (fetch.is_for_a_page and request.url == fetch.access.start):
            return None
        rendered = rendered if fetch.first_look else await self._renderer.take_steps(fetch.access)
        headers = Headers([(name, value) for name, value in rendered.headers if name.lower() != "set-cookie"])
        fetch.picture, fetch.plain = rendered.picture, rendered.plain
        return self._as_response(HtmlResponse(request.url, headers=headers, request=request), rendered.markup)

    async def process_response(self, request: Request, response: Response) -> Response:
        fetch: Fetch | None = request.meta.get(FETCH)
        if not (fetch and fetch.access.filters.render and fetch.is_for_a_page and response.status == 200):
            return response
        if fetch.is_elsewhere(request.url):
            return response
        if not isinstance(response, HtmlResponse) or Form.of(header(response, b"Content-Type")) is not Form.AS_SERVED:
            return response
        if not (fetch.access.filters.screenshots or _MAY_RUN.search(response.text)):
            return self._as_response(response, response.text)
        rendered = await self._renderer.render(fetch.access, response.url, response.text)
        fetch.picture, fetch.plain = rendered.picture, rendered.plain
        return self._as_response(response, rendered.markup)

    def _as_response(self, response: HtmlResponse, markup: str) -> Response:
        body, largest = markup.encode(errors="replace"), self._crawler.settings.getint("DOWNLOAD_MAXSIZE")
        if 0 < largest < len(body):
            raise Refusal(f"the rendered page is over the limit of {largest:,} bytes (DOWNLOAD_MAXSIZE)")
        headers = response.headers.copy()
        headers[b"Content-Type"] = "text/html; charset=utf-8" + Form.RENDERED
        for validator in (b"ETag", b"Last-Modified"):  # they say nothing of what the scripts fetch
            headers.pop(validator, None)
        return response.replace(body=body, headers=headers, encoding="utf-8")
