"""`technical=1`: adds to each page the facts that its body does not hold."""

import asyncio
from typing import Self
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from webmon.content.document import Capture
from webmon.content.kinds import is_html, media_type
from webmon.content.readers import within_limits
from webmon.content.technical import HEADERS, Asset, assets_of, broken_line, header_line, robots_lines, with_facts
from webmon.content.urls import WEB_SCHEMES, origin_of
from webmon.crawl.access import Access
from webmon.detect.pages import Visit
from webmon.errors import describe_exception, describe_status
from webmon.run.failures import Barred, Refusal
from webmon.run.fetch import FETCH, Fetch, stand_down_unless
from webmon.run.responses import header

_MOST_ASSETS = 200  # of one page
_MOST_RULES = 500  # of robots.txt


class TechnicalMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._checks: WeakKeyDictionary[Access, dict[str, asyncio.Task[str]]] = WeakKeyDictionary()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        stand_down_unless(crawler, lambda given: given.filters.technical)
        return cls(crawler)

    async def process_response(self, request: Request, response: Response) -> Response:
        fetch: Fetch | None = request.meta.get(FETCH)
        if not (fetch and fetch.access.filters.technical and fetch.is_for_a_page and response.status == 200):
            return response
        if not response.url.startswith(WEB_SCHEMES):
            return response
        access, content_type = fetch.access, header(response, b"Content-Type")
        facts = [
            header_line(name, value.decode("latin-1")) for name in HEADERS for value in response.headers.getlist(name)
        ]
        if isinstance(response, HtmlResponse):
            content_type = content_type or "text/html"
            facts += await self._broken_assets(access, Capture(response.url, 200, content_type, response.body))
        if fetch.visit.is_start:
            facts += await self._robots_rules(access, origin_of(response.url))
        headers = response.headers.copy()
        headers[b"Content-Type"] = with_facts(content_type, facts)
        for validator in (b"ETag", b"Last-Modified"):  # they say nothing of the facts
            headers.pop(validator, None)
        return response.replace(headers=headers)

    async def _broken_assets(self, access: Access, page: Capture) -> list[str]:
        checks = self._checks.setdefault(access, {})
        found = await asyncio.to_thread(within_limits, assets_of, page) or []
        ours = (each for each in found if access.is_on_site(each.url) and not access.rules.bars_a_part(each.url))
        assets = list(ours)[:_MOST_ASSETS]
        for asset in (each for each in assets if each.url not in checks):
            checks[asset.url] = asyncio.create_task(self._why_broken(access, asset))
        return [broken_line(page.url, each, why) for each in assets if (why := await checks[each.url])]

    async def _get(self, access: Access, url: str) -> Response:
        def may_lead_to(target: str) -> bool:
            return access.is_on_site(target) and not access.rules.bars_a_part(target)

        fetch = Fetch(access, Visit(url, 1, linked=False), may_lead_to, is_for_a_page=False, is_aside=True)
        return await self._crawler.engine.download_async(fetch.request())

    async def _why_broken(self, access: Access, asset: Asset) -> str:
        try:
            answer = await self._get(access, asset.url)
        except Barred:
            return ""
        except Exception as error:  # noqa: BLE001 - to the page, any of them is a file that does not load
            return "" if "DOWNLOAD_MAXSIZE" in str(error) else describe_exception(error)
        if answer.status >= 400:
            return "" if answer.status == 429 else describe_status(answer.status)
        is_a_page = answer.status == 200 and is_html(media_type(header(answer, b"Content-Type")))
        return "a web page is served in its place" if is_a_page and answer.body.lstrip()[:1] == b"<" else ""

    async def _robots_rules(self, access: Access, origin: str) -> list[str]:
        answer = await self._get(access, f"{origin}/robots.txt")
        if answer.status >= 500 or answer.status == 429:
            raise Refusal(f"robots.txt answered {describe_status(answer.status)}")
        return robots_lines(answer.body.decode("utf-8-sig", "replace"))[:_MOST_RULES] if answer.status == 200 else []
