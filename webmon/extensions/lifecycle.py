"""Opens the store and the run before the first request, and commits each run."""

from collections import Counter
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webmon.errors import WebmonError
from webmon.extensions.feeds import CheckedFeedExporter
from webmon.handlers.chromium import configure_browser
from webmon.report.records import write_due_records
from webmon.run.closing import check_filters, ending_of
from webmon.run.site import SiteRun
from webmon.spiders.host import HostSpider
from webmon.spiders.site import SiteSpider
from webmon.store.database import Database
from webmon.store.history import History
from webmon.store.hold import SiteHold
from webmon.store.rows import NEWS, Outcome
from webmon.store.watches import Watches

run_ended = object()  # signal; sent with `history`, `run_id` and `uneventful`


class Lifecycle:
    def __init__(self, crawler: Crawler, spider: HostSpider) -> None:
        self._crawler = crawler
        self._spider = spider
        self._reason = ""
        self.outcomes: Counter[Outcome] = Counter()
        self.problems: list[str] = []  # those that the store could not be told of
        self.queued = 0  # deliveries
        if isinstance(spider, SiteSpider):
            spider.arguments.credentials.set_cookie_headers(spider.arguments.start)
            if spider.arguments.filters.render:
                configure_browser(crawler.settings, spider.config)
        self.database = Database(spider.config.home, spider.config.database_url)
        self._history = History(self.database)
        if isinstance(spider, SiteSpider):
            hold = SiteHold.by_start(self.database, spider.arguments.start, spider.arguments.name)
            check_filters(hold, spider.arguments, [hook.name for hook in spider.hooks])
            spider.open_run(hold, spider.arguments, crawler.settings.getint("DEPTH_LIMIT"))
        elif Watches(self.database).any_rendered():
            try:
                configure_browser(crawler.settings, spider.config)
            except WebmonError as error:  # it fails only the watches that need it
                spider.no_browser = str(error)
        crawler.signals.connect(self._on_closed, signals.spider_closed)
        crawler.signals.connect(self._on_stopped, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, HostSpider):
            raise NotConfigured
        return cls(crawler, crawler.spider)

    def _on_closed(self, reason: str) -> None:
        self._reason = reason

    def _on_stopped(self) -> None:
        """By now the feeds are closed."""
        feeds = self._crawler.get_extension(CheckedFeedExporter)
        for run in list(self._spider.judges):
            run.fault = run.fault or (feeds.failure if feeds else "")
            self.end(run, stopped_by="" if self._reason == "finished" else self._reason)
        self.database.close()

    def end(self, run: SiteRun, stopped_by: str = "", due_at: dict[int, float] | None = None) -> None:
        ending = ending_of(run, self._spider.judges.pop(run).probe, stopped_by)
        ending.due_at = due_at or {}
        try:
            run.staging.end(ending)
            self.queued += run.staging.queued
            news = any(ending.counts[change] for change in NEWS)
            if run.staging.owes_a_record:
                write_due_records(self._history, run.staging.site.id, run.config.home)
            uneventful = ending.outcome == Outcome.FINISHED and (run.staging.baseline or not news)
            self._crawler.signals.send_catch_log(
                run_ended, history=self._history, run_id=run.staging.run_id, uneventful=uneventful
            )
        except WebmonError as error:
            self.fail(str(error))
        else:
            self.outcomes[ending.outcome] += 1
        finally:
            run.close()

    def fail(self, problem: str) -> None:
        self.outcomes[Outcome.FAILED] += 1
        if problem not in self.problems:
            self.problems.append(problem)
