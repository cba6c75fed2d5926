"""Fetches through Scrapy what a run's pages ask for in the browser."""

import asyncio
import re

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webmon.browser.tab import Answer, Asked
from webmon.crawl.access import Access
from webmon.errors import describe_exception, describe_status
from webmon.run.fetch import BY_STEPS, run_meta

_MOST_CACHED = 60_000_000  # bytes, for each run
_OURS = (
    "user-agent",
    "host",
    "content-length",
    "accept-encoding",
    "accept-language",
    "if-none-match",
    "if-modified-since",
)
_NOT_PASSED_ON = ("content-length", "transfer-encoding", "connection", "alt-svc", "link")
_ABOUT_CACHING = ("cache-control", "expires", "pragma", "vary", "age", "date", "set-cookie")
_SHARED = ("Script", "Stylesheet", "Font", "Image")


class Relays:
    """One run's. Its scripts, styles, fonts and images are fetched once."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._shared: dict[str, asyncio.Task[Answer]] = {}
        self._size = 0

    async def answer(self, access: Access, asked: Asked, failures: list[str], by_steps: bool) -> Answer | None:
        """Adds to `failures` what the site itself failed to give."""
        acts = asked.method not in ("GET", "HEAD", "POST", "OPTIONS") or access.rules.bars_a_part(asked.url)
        if acts and not (by_steps or access.rules.allows_action(asked.url)):
            return None
        try:
            answer = await (
                self._once(access, asked) if asked.kind in _SHARED else self._fetch(access, asked, by_steps)
            )
            failure = describe_status(answer.status) if answer.status >= 500 or answer.status == 429 else ""
        except Exception as error:  # noqa: BLE001 - to the page, any of them is a failed request
            answer, failure = None, describe_exception(error)
        if failure and asked.is_the_page:
            failures.append(failure)
        elif failure and access.is_on_site(asked.url):
            failures.append(f"the page's request for {asked.url.partition('?')[0]} failed: {failure}")
        return answer

    async def _once(self, access: Access, asked: Asked) -> Answer:
        if asked.url not in self._shared:
            self._shared[asked.url] = asyncio.create_task(self._fetch_to_share(access, asked))
        return await asyncio.shield(self._shared[asked.url])

    async def _fetch_to_share(self, access: Access, asked: Asked) -> Answer:
        task = self._shared[asked.url]
        try:
            answer = await self._fetch(access, asked)
        finally:
            del self._shared[asked.url]
        # An image with no validator may be drawn anew each time, which asking again must be able to show.
        is_steady = asked.kind != "Image" or any(
            name.lower() in ("etag", "last-modified") for name, _ in answer.headers
        )
        if (
            not ((answer.status == 200 and is_steady) or answer.status == 404)
            or self._size + len(answer.body) > _MOST_CACHED
        ):
            return answer
        self._shared[asked.url], self._size = task, self._size + len(answer.body)
        headers = [(name, value) for name, value in answer.headers if name.lower() not in _ABOUT_CACHING]
        return answer._replace(headers=[*headers, ("Cache-Control", "max-age=86400")])

    async def _fetch(self, access: Access, asked: Asked, by_steps: bool = False) -> Answer:
        headers = {name: value for name, value in asked.headers.items() if name.lower() not in _OURS}
        meta = run_meta(access, asked.url) | {"dont_retry": True} | ({BY_STEPS: True} if by_steps else {})
        request = Request(asked.url, method=asked.method, body=asked.body, headers=headers, meta=meta)
        return _answer_of(await self._crawler.engine.download_async(request))


def _answer_of(response: Response) -> Answer:
    headers = [
        (name.decode("latin-1"), re.sub(r"[\x00-\x1f]", " ", value.decode(errors="replace")))
        for name, values in response.headers.items()
        for value in values
        if name.decode("latin-1").lower() not in _NOT_PASSED_ON
    ]
    return Answer(response.status, headers, response.body)
