"""`scrapy crawl`, with an honest exit status and plain messages."""

import argparse

from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess

from webmon.launch import launch


class Command(crawl.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        if self.settings["LOG_FILE"]:  # as under scrapyd, where the log is all there is to read
            self.settings.set("LOG_LEVEL", "INFO", priority="project")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if args in (["site"], ["watches"]) and isinstance(self.crawler_process, AsyncCrawlerProcess):
            self.exitcode = launch(self.crawler_process, opts.spargs, args[0])
        else:
            super().run(args, opts)
