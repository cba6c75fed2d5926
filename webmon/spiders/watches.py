"""The `watches` spider: the watches that are due, many at once, each committed by itself."""

import asyncio
import time
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.http import Response
from scrapy.settings import BaseSettings

from webmon.config import whole_number
from webmon.crawl.arguments import Arguments
from webmon.crawl.pace.site_queue import SiteQueue
from webmon.crawl.schedule import next_due
from webmon.errors import WebmonError
from webmon.run.callback_output import OUTPUT
from webmon.run.driver import CARRIER
from webmon.run.site_run import SiteRun
from webmon.spiders.base import WebmonSpider
from webmon.store.runs.site_lock import Busy, SiteLock
from webmon.store.watches.queries import Watches


class WatchesSpider(WebmonSpider):
    """`sites` narrows it to some of the due sites, by id. `shared` says that the ids are PostgreSQL's.

    `hints_only` leaves the schedule alone, and checks only the pages that notices have named.
    """

    name = "watches"

    def __init__(self, **given: Any) -> None:
        super().__init__(given)
        self._sites = {whole_number("sites", each) for each in given.pop("sites", "").split(",") if each}
        self._hints_only = bool(given.pop("hints_only", ""))
        self._shared = bool(given.pop("shared", ""))
        if given:
            raise WebmonError(f"{next(iter(given))} is not an argument of the watches spider.")
        self._started = time.time()
        self._queue = SiteQueue({})
        self._over: list[SiteRun] = []  # those that wait to be committed

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        # The queue of sites and the pace bound the requests. A bound on all would let slow hosts hold up the others.
        settings.setdict(
            {"CONCURRENT_REQUESTS": 0, "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 50_000_000, "SUMMARY": "news"}, "spider"
        )

    async def start(self) -> AsyncIterator[Any]:
        try:
            if self._shared and not self.runs.config.database_url:
                raise WebmonError("This node needs the scheduler's WEBMON_DATABASE_URL.")
            due = Watches(self.runs.database).due_sites(self._hints_only)
        except WebmonError as error:
            self.runs.fail(str(error))
            return
        self._queue = SiteQueue({site: start for site, start in due.items() if not self._sites or site in self._sites})
        yield self._turn_over_request()

    def on_over(self, run: SiteRun) -> None:
        self._over.append(run)
        if len(self._over) == 1:
            self.crawler.engine.crawl(self._turn_over_request())

    def _turn_over_request(self) -> Request:
        return Request("data:,", self._turn_over, meta={**CARRIER, OUTPUT: None}, priority=2, dont_filter=True)

    async def _turn_over(self, response: Response) -> AsyncIterator[Request]:
        """Commits the runs that are over, and opens as many as there is room for."""
        over, self._over = self._over, []
        await asyncio.gather(*map(self._end, over))
        while self.crawler.crawling and (site_id := self._queue.take()) is not None:
            if (run := self._open(site_id)) is None:
                self._queue.done(site_id)
                continue
            await self.runs.begin(run)
            for request in self.drive(run).opening_requests(response.meta[OUTPUT]):
                yield request

    def _open(self, site_id: int) -> SiteRun | None:
        try:
            lock = SiteLock(self.runs.database, site_id, "")
            # Looked at again under the lock, since another scheduler may have just run it.
            watch = lock.watch
            due = watch is not None and watch.is_due and not self._hints_only
            if watch is None or watch.plan.paused or not (due or lock.hints):
                lock.release()
                return None
            named = None if due else list(lock.hints.values())
            return self.runs.open(
                lock, Arguments.parse(watch.arguments), watch.plan.depth, watch.plan.concurrency, named
            )
        except Busy:
            return None
        except WebmonError as error:
            self.runs.fail(str(error))
            return None

    async def _end(self, run: SiteRun) -> None:
        await run.stop_hooks()
        if self.crawler.crawling:  # else its last pages may have been turned away by the shutdown
            due = None if run.planner.is_partial else partial(next_due, started=self._started, now=time.time())
            self.runs.end(run, next_due=due)
        self._queue.done(run.staging.site.id)
