"""`scrapy crawl`, with an honest exit status and plain messages for webmon's spiders and their subclasses."""

import argparse

from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess

from webmon.api.launch import launch
from webmon.spiders.base import WebmonSpider


class Command(crawl.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        if self.settings["LOG_FILE"]:  # as under scrapyd, where the log is all there is to read
            self.settings.set("LOG_LEVEL", "INFO", priority="project")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        process = self.crawler_process
        if isinstance(process, AsyncCrawlerProcess) and len(args) == 1 and args[0] in process.spider_loader.list():
            spider = process.spider_loader.load(args[0])
            if issubclass(spider, WebmonSpider):
                self.exitcode = launch(process, opts.spargs, spider)
                return
        super().run(args, opts)
