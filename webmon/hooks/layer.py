"""All of a crawl's hooks, in their order."""

import asyncio
import copy
import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from scrapy.crawler import Crawler

from webmon.config import Config
from webmon.errors import WebmonError
from webmon.hooks.base import Hook, HookRequestError, Query, Results
from webmon.hooks.loading import HookSpec, checked, describe, find_class
from webmon.hooks.pool import Parsed, Pool, Worker
from webmon.hooks.services import CrawlServices
from webmon.hooks.threads import Executor, HookFault
from webmon.items import PageItem
from webmon.report.styled import printable
from webmon.run.failures import describe_status
from webmon.run.site import SiteRun

logger = logging.getLogger(__name__)

_LOGGED = 10  # faults of each hook; the summary counts the rest


class HookLayer:
    def __init__(self, crawler: Crawler, config: Config, specs: list[HookSpec]) -> None:
        self.crawler = crawler
        self.loop = asyncio.get_running_loop()
        self._config = config
        self._executor = Executor(config.hook_timeout)
        self.pools = [self._pool(spec) for spec in specs]
        self._called: dict[type[Hook], tuple[Pool, asyncio.Task[None]]] = {}  # those that only `call` names
        self._faults: Counter[tuple[SiteRun, str]] = Counter()
        self._first_faults: dict[tuple[SiteRun, str], str] = {}
        self._identities: set[tuple[SiteRun, str, str]] = set()

    def _pool(self, spec: HookSpec) -> Pool:
        return Pool(spec, self._executor, self._config.hook_threads)

    async def start(self, run: SiteRun) -> None:
        for pool in self.pools:
            services = CrawlServices(self, run, run.arguments.start, 0)
            await pool.start(services)
            _enqueue(services)

    async def stop(self, run: SiteRun) -> None:
        for pool in reversed([*(pool for pool, _ in self._called.values()), *self.pools]):
            for fault in await pool.stop(CrawlServices(self, run, run.arguments.start, 0)):
                logger.warning("%s", printable(fault))
                run.notes.append(fault)

    def note_faults(self, run: SiteRun) -> None:
        for key in [key for key in self._faults if key[0] is run]:
            count, first = self._faults.pop(key), self._first_faults.pop(key)
            run.notes.append(f"The hook {key[1]} failed on {first}{f', and on {count - 1:,} more' * (count > 1)}.")

    def _fault(self, run: SiteRun, pool: Pool, url: str, step: str, fault: HookFault) -> None:
        key, said = (run, pool.spec.name), f"{url}, in {step}: {fault}"
        self._faults[key] += 1
        self._first_faults.setdefault(key, said)
        if self._faults[key] <= _LOGGED:
            logger.warning("The hook %s failed on %s", pool.spec.name, printable(said))

    async def parse(self, pool: Pool, run: SiteRun, query: Query, first_look: bool) -> Parsed | None:
        """None after a fault."""
        services = CrawlServices(self, run, query.url, query.level)
        try:
            parsed = await self._parse(pool, services, query)
        except HookFault as fault:
            if first_look:
                self._fault(run, pool, query.url, "parse", fault)
            return None
        if first_look:
            _enqueue(services)
        return parsed

    async def parse_old(self, pool: Pool, run: SiteRun, query: Query) -> Parsed | None:
        """None if what the old version would have given cannot be known."""
        services = CrawlServices(self, run, query.url, query.level, offline=True)
        try:
            parsed = await self._parse(pool, services, query)
        except HookFault:
            return None
        return None if services.wanted_the_network else parsed

    async def _parse(
        self, pool: Pool, services: CrawlServices, query: Query, overrides: Mapping[str, Any] | None = None
    ) -> Parsed:
        if busy := services.callers.get(pool):  # a hook that calls itself would wait for its own worker
            stand_in = Worker(copy.copy(busy.hook))
            stand_in.hook.queue = services
            try:
                return await pool.parse(stand_in, query, overrides)
            finally:
                stand_in.thread.stop()
        async with pool.worker(services) as worker:
            services.callers[pool] = worker
            return await pool.parse(worker, query, overrides)

    async def call(
        self, caller: CrawlServices, hook: str | type[Hook], url: str, overrides: Mapping[str, Any] | None
    ) -> Results:
        try:
            pool = await self._callee(caller, hook)
        except WebmonError as error:
            raise HookRequestError(str(error).rstrip(".")) from None
        response = await caller.fetch("GET", url)
        if not 200 <= response.status < 300:
            raise HookRequestError(f"{url}: {describe_status(response.status)}")
        services = replace(caller, url=response.url, callers=dict(caller.callers))
        results = pool.spec.blank_results()
        try:
            parsed = await self._parse(pool, services, Query(response.url, caller.level, response), overrides)
        except HookFault as fault:
            self._fault(caller.run, pool, response.url, "parse", fault)
            return results
        results.update(parsed.values or {})
        results.success = parsed.success and parsed.values is not None
        return results

    async def _callee(self, caller: CrawlServices, hook: str | type[Hook]) -> Pool:
        named = next((pool for pool in self.pools if hook == pool.spec.name), None)
        cls = named.spec.cls if named else find_class(hook) if isinstance(hook, str) else checked(hook, repr(hook))
        listed = next((pool for pool in self.pools if pool.spec.cls is cls), None)
        if listed and listed.spec.wanted == describe(cls, {}).wanted:
            return listed
        if cls not in self._called:  # the caller gets every field, whichever the user wants
            pool = self._pool(describe(cls, self._config.hook_conf))
            starting = pool.start(CrawlServices(self, caller.run, caller.url, caller.level))
            self._called[cls] = pool, asyncio.create_task(starting)
        pool, started = self._called[cls]
        await asyncio.shield(started)
        return pool

    def is_duplicate(self, run: SiteRun, name: str, identities: set[str]) -> bool:
        keys = {(run, name, identity) for identity in identities}
        if not self._identities.isdisjoint(keys):
            return True
        self._identities |= keys
        return False

    async def after_results(self, item: PageItem) -> None:
        for pool in self.pools:
            if not pool.spec.has("after_results") or pool.spec.name in item.withheld:
                continue
            services = CrawlServices(self, item.run, item.url, item.depth)
            try:
                async with pool.worker(services) as worker:
                    services.callers[pool] = worker
                    await pool.invoke(worker, "after_results", item)
            except HookFault as fault:
                self._fault(item.run, pool, item.url, "after_results", fault)
            _enqueue(services)


def _enqueue(services: CrawlServices) -> None:
    for url, level in services.queued:
        services.run.frontier.add([url], level)
