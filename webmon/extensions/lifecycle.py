"""Opens the run before the first request, and commits it after the feeds are closed."""

import asyncio
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from twisted.python.failure import Failure

from webmon.errors import WebmonError
from webmon.extensions.feeds import CheckedFeedExporter
from webmon.report.records import write_due_records
from webmon.run.site import SiteRun
from webmon.spiders.site import SiteSpider
from webmon.store.database import Database
from webmon.store.history import History
from webmon.store.rows import NEWS, Outcome

run_ended = object()  # signal; sent with `history` and `run_id`
run_refused = object()  # signal; sent with `why`, before any page is asked for


class Lifecycle:
    def __init__(self, crawler: Crawler, spider: SiteSpider) -> None:
        self._crawler = crawler
        self._spider = spider
        self._config = spider.config
        self._reason = ""
        self._fault = ""
        self._stopping: asyncio.Task[None] | None = None
        self.outcome = Outcome.INTERRUPTED
        self.refused = False
        self.problem = ""  # one that the store could not be told of
        self._database = Database(self._config.home)
        settings = crawler.settings
        window = 2 * settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self.run = SiteRun(
            self._database, self._config, spider.arguments, settings.getint("DEPTH_LIMIT"), window, spider.hook_use
        )
        spider.host(self.run)
        crawler.signals.connect(self._on_fault, signals.spider_error)
        crawler.signals.connect(self._on_fault, signals.item_error)
        crawler.signals.connect(self._on_refused, run_refused)
        crawler.signals.connect(self._on_closed, signals.spider_closed)
        crawler.signals.connect(self._end, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, SiteSpider):
            raise NotConfigured
        return cls(crawler, crawler.spider)

    def _on_fault(self, failure: Failure) -> None:
        error = failure.value
        if not self._fault:
            self._fault = str(error) if isinstance(error, WebmonError) else f"A fault in webmon: {error!r}."
            self._stopping = asyncio.create_task(self._crawler.stop_async())

    def _on_refused(self, why: str) -> None:
        self.refused, self._fault = True, why

    def _on_closed(self, reason: str) -> None:
        self._reason = reason

    def _end(self) -> None:
        history = History(self._database)
        try:
            self.outcome = self._commit()
            if self.outcome == Outcome.FINISHED:
                write_due_records(history, self.run.staging.site.id, self._config.home)
        except WebmonError as error:
            self.outcome, self.problem = Outcome.FAILED, str(error)
        else:
            self._crawler.signals.send_catch_log(run_ended, history=history, run_id=self.run.staging.run_id)
        finally:
            self.run.close()
            self._database.close()

    def _commit(self) -> Outcome:
        run, counts = self.run, self.run.ledger.counts
        feeds = self._crawler.get_extension(CheckedFeedExporter)
        if fault := self._fault or (feeds.failure if feeds else ""):
            outcome, why = Outcome.FAILED, fault
        elif self._reason != "finished":
            outcome, why = Outcome.INTERRUPTED, f"The run was stopped ({self._reason})."
        elif run.why_down:
            outcome, why = Outcome.DOWN, f"The site is down: {run.why_down}."
        elif not run.is_complete:
            outcome, why = Outcome.FAILED, "A fault in webmon: the run ended with pages unchecked."
        else:
            probe = self._spider.judges[run].probe
            memory = {
                "route": run.route.hops,
                "runs": run.number,
                "not_found": probe.memory,
                "catch_all": probe.is_catch_all,
            }
            run.staging.publish(counts, run.all_notes(), memory, has_news=any(counts[change] for change in NEWS))
            return Outcome.FINISHED
        errors = dict.fromkeys(counts, 0) | {"error": counts["error"] if outcome == Outcome.DOWN else 0}
        run.staging.abandon(outcome, errors, [why])
        return outcome
