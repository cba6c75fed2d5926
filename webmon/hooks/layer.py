"""A crawl's hooks. Each of its sites' runs gets its own."""

from scrapy.crawler import Crawler

from webmon.config import Config
from webmon.hooks.loading import HookSpec
from webmon.hooks.running import RunHooks
from webmon.hooks.threads import Executor
from webmon.items import PageItem
from webmon.run.site import SiteRun


class HookLayer:
    def __init__(self, crawler: Crawler, config: Config, specs: list[HookSpec]) -> None:
        self._shared = crawler, config, specs, Executor(config.hook_timeout)
        self.of: dict[SiteRun, RunHooks] = {}

    async def start(self, run: SiteRun) -> None:
        self.of[run] = RunHooks(*self._shared, run)
        await self.of[run].start()

    async def stop(self, run: SiteRun) -> None:
        if hooks := self.of.pop(run, None):
            await hooks.stop()

    async def after_results(self, item: PageItem) -> None:
        if hooks := self.of.get(item.run):
            await hooks.after_results(item)
