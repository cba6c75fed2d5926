"""Prints the short summary with which a run ends."""

import logging
import sys
from typing import Self

from scrapy.crawler import Crawler

from webmon.extensions.lifecycle import run_ended
from webmon.report.model import build_report
from webmon.report.styled import plain, show
from webmon.report.text import summary
from webmon.store.history import History

logger = logging.getLogger(__name__)


class Summary:
    def __init__(self, crawler: Crawler) -> None:
        self._to_log = bool(crawler.settings["LOG_FILE"])
        # Under `scrapy crawl`, standard output may be the feed.
        self._stream = sys.stdout if crawler.settings.getbool("SUMMARY_TO_STDOUT") else sys.stderr
        crawler.signals.connect(self._print, run_ended)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _print(self, history: History, run_id: int) -> None:
        run = history.run(run_id)
        assert run
        lines = summary(build_report(history, run, whole_pages=False))
        if self._to_log:
            logger.info("%s", plain(lines))
        show(lines, self._stream if run.outcome == "finished" else sys.stderr)
