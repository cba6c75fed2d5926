"""Prints the short summary with which a run ends."""

import logging
import sys
from typing import Self

from scrapy.crawler import Crawler

from webmon.report.model import build_report
from webmon.report.styled import plain, show
from webmon.report.text import summary
from webmon.run.signals import run_stored
from webmon.store.history.queries import History
from webmon.store.rows import Outcome

logger = logging.getLogger(__name__)


class Summary:
    def __init__(self, crawler: Crawler) -> None:
        self._to_log = bool(crawler.settings["LOG_FILE"])
        self._where = crawler.settings["SUMMARY"]
        crawler.signals.connect(self._print, run_stored)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _print(self, history: History, run_id: int, uneventful: bool) -> None:
        if self._where == "none" or (uneventful and self._where == "news"):
            return
        run = history.run(run_id)
        assert run
        lines = summary(build_report(history, run, detail=False))
        if self._to_log:
            logger.info("%s", plain(lines))
        if run.outcome != Outcome.FINISHED:
            show(lines, sys.stderr)
        elif self._where != "failure":
            show(lines, sys.stderr if self._where == "stderr" else sys.stdout)
