"""All of a run's hooks, in their order."""

import asyncio
import copy
import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from webmon.config import Config
from webmon.errors import WebmonError, describe_status
from webmon.hooks.base import Hook, HookRequestError, Query, Results
from webmon.hooks.loading import HookSpec, checked, describe, find_class
from webmon.hooks.pool import Parsed, Pool, Worker
from webmon.hooks.services import CrawlServices, HookSite
from webmon.hooks.threads import Executor, HookFault
from webmon.items import PageItem
from webmon.report.styled import printable

logger = logging.getLogger(__name__)

_LOGGED = 10  # faults of each hook; the summary counts the rest


class RunHooks:
    """The hooks of one site's run."""

    def __init__(self, config: Config, specs: list[HookSpec], executor: Executor, site: HookSite) -> None:
        self._config = config
        self._executor = executor
        self.site = site
        self._is_started = False
        self.room = asyncio.Semaphore(2 * config.hook_threads * len(specs))  # bounds the stored bodies in memory
        self.pools = [self._pool(spec) for spec in specs]
        self._called: dict[type[Hook], tuple[Pool, asyncio.Task[None]]] = {}  # those that only `call` names
        self._faults: Counter[str] = Counter()
        self._first_faults: dict[str, str] = {}
        self._identities: set[tuple[str, str]] = set()

    def _pool(self, spec: HookSpec) -> Pool:
        return Pool(spec, self._executor, self._config.hook_threads)

    @property
    def names(self) -> list[str]:
        return [pool.spec.name for pool in self.pools]

    async def start(self) -> None:
        self._is_started = True
        for pool in self.pools:
            services = CrawlServices(self.site, self.call, self.site.start, 0)
            await pool.start(services)
            _enqueue(services)

    async def stop(self) -> None:
        if not self._is_started:
            return
        self._is_started = False
        for pool in reversed([*(pool for pool, _ in self._called.values()), *self.pools]):
            for fault in await pool.stop(CrawlServices(self.site, self.call, self.site.start, 0)):
                logger.warning("%s", printable(fault))
                self.site.access.status.notes.append(fault)
        for name, count in self._faults.items():
            more = f", and on {count - 1:,} more" if count > 1 else ""
            self.site.access.status.notes.append(f"The hook {name} failed on {self._first_faults[name]}{more}.")

    def _fault(self, pool: Pool, url: str, step: str, fault: HookFault) -> None:
        key, said = pool.spec.name, f"{url}, in {step}: {fault}"
        self._faults[key] += 1
        self._first_faults.setdefault(key, said)
        if self._faults[key] <= _LOGGED:
            logger.warning("The hook %s failed on %s", pool.spec.name, printable(said))

    async def parse(self, pool: Pool, query: Query, first_look: bool) -> Parsed | None:
        """Runs one hook on a page. Gives None if the hook met a fault."""
        services = CrawlServices(self.site, self.call, query.url, query.level)
        try:
            parsed = await self._parse(pool, services, query)
        except HookFault as fault:
            if first_look:
                self._fault(pool, query.url, "parse", fault)
            return None
        if first_look:
            _enqueue(services)
        return parsed

    async def parse_old(self, pool: Pool, query: Query) -> Parsed | None:
        """Runs one hook on a stored version. Gives None if what it would have given then cannot be known."""
        services = CrawlServices(self.site, self.call, query.url, query.level, offline=True)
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
            raise HookRequestError(f"{url.partition('?')[0]}: {describe_status(response.status)}")
        services = replace(caller, url=response.url, callers=dict(caller.callers))
        results = pool.spec.blank_results()
        try:
            parsed = await self._parse(pool, services, Query(response.url, caller.level, response), overrides)
        except HookFault as fault:
            self._fault(pool, response.url, "parse", fault)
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
            starting = pool.start(CrawlServices(self.site, self.call, caller.url, caller.level))
            self._called[cls] = pool, asyncio.create_task(starting)
        pool, started = self._called[cls]
        await asyncio.shield(started)
        return pool

    def is_duplicate(self, name: str, identities: set[str]) -> bool:
        keys = {(name, identity) for identity in identities}
        if not self._identities.isdisjoint(keys):
            return True
        self._identities |= keys
        return False

    async def after_results(self, item: PageItem) -> None:
        for pool in self.pools:
            if not pool.spec.has("after_results") or pool.spec.name in item.withheld:
                continue
            services = CrawlServices(self.site, self.call, item.url, item.depth)
            try:
                async with pool.worker(services) as worker:
                    services.callers[pool] = worker
                    await pool.invoke(worker, "after_results", item)
            except HookFault as fault:
                self._fault(pool, item.url, "after_results", fault)
            _enqueue(services)


def _enqueue(services: CrawlServices) -> None:
    for url, level in services.queued:
        services.site.queue([url], level)
