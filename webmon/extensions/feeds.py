"""Scrapy's feeds, with their failures made known: a run whose feed was not written must not commit."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedExporter
from w3lib.url import file_uri_to_path

from webmon.config import Config
from webmon.detect.pages import Change
from webmon.errors import WebmonError


class CheckedFeedExporter(FeedExporter):
    def __init__(self, crawler: Crawler) -> None:
        try:
            super().__init__(crawler)
        except NotConfigured:
            if crawler.settings["FEEDS"]:
                raise WebmonError("A feed's format or storage is not one that Scrapy knows.") from None
            raise
        self.failure = ""
        self._changes_only = Config.load(crawler.settings).changes_only
        for uri in self.feeds:
            _check_writable(uri)

    def item_scraped(self, item: Any, spider: Spider) -> None:
        if self.failure or (self._changes_only and getattr(item, "change", None) == Change.UNCHANGED):
            return
        try:
            super().item_scraped(item, spider)
        except Exception as error:  # noqa: BLE001 - Scrapy would log it and carry on
            self._fail(error)

    async def close_spider(self, spider: Spider) -> None:
        for slot in self.slots[:]:
            try:
                if not slot.itemcount and slot.store_empty and slot.batch_id == 1:
                    slot.start_exporting()
                    continue
                slot.finish_exporting()
                if slot.file:
                    slot.file.flush()
            except Exception as error:  # noqa: BLE001 - as above
                self._fail(error)
                self.slots.remove(slot)
        await super().close_spider(spider)
        if any(name.startswith("feedexport/failed_count") for name in self.crawler.stats.get_stats()):
            self.failure = self.failure or "A feed could not be stored."

    def _fail(self, error: Exception) -> None:
        self.failure = self.failure or f"A feed could not be written: {getattr(error, 'strerror', None) or error}."


def _check_writable(uri: str) -> None:
    scheme = urlsplit(uri).scheme
    if len(scheme) > 1 and scheme != "file":
        return
    path = Path(file_uri_to_path(uri) if scheme == "file" else uri).absolute()
    nearest = next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110 - Path's may raise
    if nearest == path and path.is_dir():
        raise WebmonError(f"The feed {path} cannot be written: it is a folder.")
    if nearest != path and not nearest.is_dir():
        raise WebmonError(f"The feed {path} cannot be written: {nearest} is not a folder.")
    if not os.access(nearest, os.W_OK):
        raise WebmonError(f"The feed {path} cannot be written: permission denied.")
