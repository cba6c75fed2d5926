"""The `watches` spider: the watches that are due, many at once, each committed by itself."""

import asyncio
import time
from collections.abc import AsyncIterator
from functools import cached_property
from typing import Any

from scrapy import Request
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings

from webmon.config import whole_number
from webmon.errors import WebmonError
from webmon.extensions.lifecycle import Lifecycle
from webmon.run.arguments import Arguments
from webmon.run.site import SiteRun
from webmon.spiders.host import HostSpider
from webmon.store.hold import Busy, SiteHold
from webmon.store.watches import Watches
from webmon.watching.rota import Rota
from webmon.watching.schedule import next_due


class WatchesSpider(HostSpider):
    """`sites` narrows it to some of the due sites, by id. `shared` says that the ids are PostgreSQL's.

    `hints_only` leaves the schedule alone, and checks only the pages that notices have named.
    """

    name = "watches"

    def __init__(self, **given: Any) -> None:
        super().__init__(given)
        self._sites = {whole_number("sites", each) for each in given.pop("sites", "").split(",") if each}
        self._hints_only = bool(given.pop("hints_only", ""))
        self._bad_hook = ""
        self._shared = bool(given.pop("shared", ""))
        if given:
            raise WebmonError(f"{next(iter(given))} is not an argument of the watches spider.")
        self._started = time.time()
        self._rota = Rota({})
        self._over: list[SiteRun] = []  # those that are ending and have not been taken up yet
        self._ending: set[SiteRun] = set()

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        # The rota and the pace bound the requests. A bound on all would let slow hosts hold up the others.
        settings.setdict(
            {"CONCURRENT_REQUESTS": 0, "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 50_000_000, "SUMMARY": "news"}, "spider"
        )

    def on_bad_hook(self, error: WebmonError) -> None:
        """Each run fails, so that the subscribers hear of it."""
        self._bad_hook = str(error)

    @cached_property
    def _lifecycle(self) -> Lifecycle:
        lifecycle = self.crawler.get_extension(Lifecycle)
        assert lifecycle
        return lifecycle

    async def start(self) -> AsyncIterator[Any]:
        try:
            if self._shared and not self.config.database_url:
                raise WebmonError("This node needs the scheduler's WEBMON_DATABASE_URL.")
            due = Watches(self._lifecycle.database).due_sites(self._hints_only)
        except WebmonError as error:
            self._lifecycle.fail(str(error))
            return
        self._rota = Rota({site: start for site, start in due.items() if not self._sites or site in self._sites})
        yield Request("data:,", self._turn_over, dont_filter=True)

    def on_over(self, run: SiteRun) -> None:
        if run not in self._ending:
            self._ending.add(run)
            self._over.append(run)
            if len(self._over) == 1:
                self.crawler.engine.crawl(Request("data:,", self._turn_over, priority=2, dont_filter=True))

    async def _turn_over(self, response: Response) -> AsyncIterator[Any]:
        """Commits the runs that are over, and opens as many as there is room for."""
        over, self._over = self._over, []
        await asyncio.gather(*map(self._end, over))
        while self.crawler.crawling and (site_id := self._rota.take()) is not None:
            if (run := self._open(site_id)) is None:
                self._rota.done(site_id)
                continue
            await self.begin(run)
            run.fault = run.fault or self._bad_hook * (not run.public)
            for request in self.requests(run):
                yield request
            self.wake(run)

    def _open(self, site_id: int) -> SiteRun | None:
        try:
            hold = SiteHold(self._lifecycle.database, site_id, "")
            active = [watch for watch in hold.watches if not watch.wishes.paused]
            # Looked at again under the lock, since another scheduler may have just run it.
            due = any(watch.due_at <= time.time() for watch in active) and not self._hints_only
            if not (active and (due or hold.hints)):
                hold.release()
                return None
            depths = [watch.wishes.depth for watch in active]
            concurrency = min(filter(None, (watch.wishes.concurrency for watch in active)), default=0)
            depth, named = max(depths) if all(depths) else 0, None if due else list(hold.hints.values())
            return self.open_run(hold, Arguments.parse(active[0].arguments), depth, concurrency, named)
        except Busy:
            return None
        except WebmonError as error:
            self._lifecycle.fail(str(error))
            return None

    async def _end(self, run: SiteRun) -> None:
        if self.hook_layer:
            await self.hook_layer.stop(run)
        if self.crawler.crawling:  # else its last pages may have been turned away by the shutdown
            now = time.time()
            due = [
                watch
                for watch in run.staging.hold.watches
                if watch.due_at <= now and not (watch.wishes.paused or run.partial)
            ]
            self._lifecycle.end(run, due_at={watch.id: next_due(watch.wishes, self._started, now) for watch in due})
        self._ending.discard(run)
        self._rota.done(run.staging.site.id)

    def _on_idle(self) -> None:
        super()._on_idle()
        if self._ending:
            raise DontCloseSpider
