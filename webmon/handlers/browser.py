"""Runs a page's scripts in Chromium, through scrapy-playwright.

The browser has no network of its own. What a page asks for goes through Scrapy, and so gets the run's
limits, pace, certificates and rules for credentials.
"""

import asyncio
import logging
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page, Route
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response
from scrapy.utils.misc import build_from_crawler
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod

from webmon.content.document import Form
from webmon.content.urls import WEB_SCHEMES
from webmon.crawl.access import Access
from webmon.errors import describe_exception, describe_status
from webmon.failures import Refusal
from webmon.fetch import run_meta
from webmon.responses import header, redirect_target

logging.getLogger("scrapy-playwright").setLevel(logging.ERROR)  # it warns of each blank first tab

_TABS = 4
_QUIET_WITHIN = 10  # seconds; a page that polls is never quiet
_NOT_NEEDED = ("image", "media", "font", "ping", "manifest", "eventsource")
_MOST_REDIRECTS = 5
_MOST_CACHED = 100  # scripts and style sheets, for each run
_OURS = ("cookie", "user-agent", "host", "content-length", "accept-encoding", "accept-language")


class Browser:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._handler: Any = build_from_crawler(ScrapyPlaywrightDownloadHandler, crawler)
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._largest = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._tabs = asyncio.Semaphore(_TABS)
        self._cached: WeakKeyDictionary[Access, dict[str, Response]] = WeakKeyDictionary()
        self._opened = 0
        crawler.signals.connect(self._close, signals.engine_stopped)

    async def _close(self) -> None:
        await self._handler.close()

    async def render(self, access: Access, response: HtmlResponse) -> Response:
        async with self._tabs:
            self._opened += 1
            load = PageMethod(partial(self._load, access, response))
            meta = {
                "playwright": True,
                "playwright_context": str(self._opened),  # its own storage, so that the crawl's order does not show
                "playwright_context_kwargs": {
                    "service_workers": "block",
                    "user_agent": self._crawler.settings["USER_AGENT"],
                },
                "playwright_page_methods": [load],
            }
            try:
                await self._handler.download_request(Request("about:blank", meta=meta))
            except PlaywrightError as error:
                if load.result is None:
                    raise Refusal(f"the browser failed: {error.message.splitlines()[0]}") from None
        if isinstance(load.result, Refusal):
            raise load.result
        body = str(load.result).encode(errors="replace")
        if 0 < self._largest < len(body):
            raise Refusal(f"the rendered page is over the limit of {self._largest:,} bytes (DOWNLOAD_MAXSIZE)")
        headers = response.headers.copy()
        headers[b"Content-Type"] = "text/html; charset=utf-8" + Form.RENDERED
        for validator in (b"ETag", b"Last-Modified"):  # they say nothing of what the scripts fetch
            headers.pop(validator, None)
        return response.replace(body=body, headers=headers, encoding="utf-8")

    async def _load(self, access: Access, response: HtmlResponse, blank: Page) -> str | Refusal:
        """Loads the page in a second tab, which has our route in place of scrapy-playwright's."""
        failures: list[str] = []
        tab = await blank.context.new_page()
        await blank.context.route("**", partial(self._serve, access, response, tab, failures))
        await blank.context.route_web_socket("**", lambda socket: None)
        blank.once("close", lambda _: blank.context.close())
        try:
            async with asyncio.timeout(self._timeout or None):
                await tab.goto(response.url, timeout=0)
                with suppress(PlaywrightError):
                    await tab.wait_for_load_state("networkidle", timeout=_QUIET_WITHIN * 1000)
                # Without its own script or data the page is not as a reader gets it.
                return Refusal(failures[0]) if failures else await tab.content()
        except TimeoutError:
            return Refusal(f"the page did not load within {self._timeout:g} s (DOWNLOAD_TIMEOUT)")
        except PlaywrightError as error:
            return Refusal(f"the browser failed: {error.message.splitlines()[0]}")

    async def _serve(self, access: Access, page: HtmlResponse, tab: Page, failures: list[str], route: Route) -> None:
        asked = route.request
        with suppress(PlaywrightError):  # the tab may have been closed meanwhile
            if asked.is_navigation_request():
                first = asked.frame == tab.main_frame and tab.url == "about:blank"
                await route.fulfill(
                    status=200 if first else 204,
                    content_type="text/html; charset=utf-8",
                    body=page.text if first else "",
                )
            elif asked.resource_type in _NOT_NEEDED or not asked.url.startswith(WEB_SCHEMES):
                await route.abort()
            else:
                await self._relay(access, route, failures)

    async def _relay(self, access: Access, route: Route, failures: list[str]) -> None:
        asked, cached = route.request, self._cached.setdefault(access, {})
        try:
            answer = cached.get(asked.url) or await self._fetch(access, route)
            failure = describe_status(answer.status) if answer.status >= 500 or answer.status == 429 else ""
        except Exception as error:  # noqa: BLE001 - to the page, any of them is a failed request
            answer, failure = None, describe_exception(error)
        if failure and access.is_on_site(asked.url):
            failures.append(f"the page's request for {asked.url.partition('?')[0]} failed: {failure}")
        if answer is None:
            return await route.abort()
        if asked.resource_type in ("script", "stylesheet") and answer.status == 200 and len(cached) < _MOST_CACHED:
            cached[asked.url] = answer
        headers = {name.decode().lower(): header(answer, name) for name in answer.headers}
        kept = {
            name: value
            for name, value in headers.items()
            if name not in ("content-length", "transfer-encoding", "location")
        }
        return await route.fulfill(status=answer.status, headers=kept, body=answer.body)

    async def _fetch(self, access: Access, route: Route) -> Response:
        asked = route.request
        headers = {name: value for name, value in asked.headers.items() if name not in _OURS}
        url, options = asked.url, {"method": asked.method, "body": asked.post_data_buffer, "headers": headers}
        for _ in range(_MOST_REDIRECTS):
            request = Request(url, meta=run_meta(access, url) | {"dont_retry": True}, **options)  # type: ignore[arg-type]
            answer = await self._crawler.engine.download_async(request)
            url, options = redirect_target(answer) or "", {}
            if not url.startswith(WEB_SCHEMES):
                break
        return answer
