"""`self.queue`, `self.request` and `self.call`: a hook's thread asks, and the crawl's own does the work."""

import asyncio
import json as json_module
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from scrapy.crawler import Crawler
from scrapy.http import Response

from webmon.content.document import Capture
from webmon.content.urls import normalise, resolve
from webmon.crawl.access import Access
from webmon.detect.pages import PageState, Visit
from webmon.errors import describe_exception
from webmon.hooks.base import Hook, HookRequestError
from webmon.hooks.pool import Pool, Worker
from webmon.run.fetch import Fetch


@dataclass(frozen=True)
class HookSite:
    """What one run's hooks may do with its site."""

    crawler: Crawler
    loop: asyncio.AbstractEventLoop
    start: str
    access: Access
    is_open: Callable[[str], bool]  # whether a hook may ask for an address
    queue: Callable[[list[str], int], None]  # addresses, at a depth
    stored_capture: Callable[[PageState], Capture]


@dataclass
class CrawlServices:
    """What the crawl does for one call of one of a hook's methods."""

    site: HookSite
    call_hook: Callable[..., Coroutine[Any, Any, Any]]
    url: str
    level: int
    offline: bool = False  # an old version is being read again
    callers: dict[Pool, Worker] = field(default_factory=dict)  # the workers that wait for this call
    queued: list[tuple[str, int]] = field(default_factory=list)
    wanted_the_network: bool = False

    def add(self, url: str, level: int | None = None) -> None:
        if level is not None and not (isinstance(level, int) and level >= 0):
            raise ValueError(f"level must be a whole number, not {level!r}")
        if address := normalise(resolve(self.url, url) or ""):
            self.queued.append((address, self.level + 1 if level is None else level))

    def request(self, method: str, url: str, **options: Any) -> Any:
        return self._in_the_crawl(self.fetch(method, url, **options))

    def call(self, hook: str | type[Hook], url: str, overrides: Mapping[str, Any] | None) -> Any:
        return self._in_the_crawl(self.call_hook(self, hook, url, overrides))

    def _in_the_crawl(self, work: Coroutine[Any, Any, Any]) -> Any:
        """An awaitable in an async method; in a plain one, the result."""
        if self.offline:
            work.close()
            self.wanted_the_network = True
            raise HookRequestError("no request is made for an old version")
        future = asyncio.run_coroutine_threadsafe(work, self.site.loop)
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            return future.result()
        return asyncio.wrap_future(future)

    async def fetch(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str] | None = None,
        body: str | bytes = b"",
        form: Mapping[str, Any] | None = None,
        json: Any = None,
    ) -> Response:
        target = resolve(self.url, url) or ""
        address = normalise(target)
        if address is None or not self.site.is_open(address):
            raise HookRequestError(f"{url.partition('?')[0]} is outside the run's scope")
        sent = dict(headers or {})
        if form is not None:
            body, sent = urlencode(form, doseq=True), {"Content-Type": "application/x-www-form-urlencoded", **sent}
        elif json is not None:
            body, sent = json_module.dumps(json), {"Content-Type": "application/json", **sent}
        fetch = Fetch(
            self.site.access, Visit(address, self.level), self.site.is_open, is_for_a_page=False, with_cookies=True
        )
        request = fetch.request(target.partition("#")[0], method=method, headers=sent, body=body)
        request.meta["dont_retry"] = request.method not in ("GET", "HEAD")
        try:
            return await self.site.crawler.engine.download_async(request)
        except Exception as error:  # noqa: BLE001 - one type for the hook to catch
            raise HookRequestError(
                f"{url.partition('?')[0]}: {describe_exception(error)}"
            ) from None  # a query may hold a key
