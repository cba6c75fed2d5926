"""Scrapy's feeds, with their failures made known: a run whose feed was not written must not commit."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedExporter
from w3lib.url import file_uri_to_path

from webmon.config import Config
from webmon.errors import WebmonError
from webmon.store.rows import Change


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
        self._closed: set[int] = set()
        for uri in self.feeds:
            _check_writable(uri)
        crawler.signals.connect(self._slot_closed, signals.feed_slot_closed)

    def item_scraped(self, item: Any, spider: Spider) -> None:
        if self._changes_only and getattr(item, "change", None) == Change.UNCHANGED:
            return
        try:
            super().item_scraped(item, spider)
        except Exception as error:  # noqa: BLE001 - Scrapy would log it and carry on
            self.failure = f"A feed could not be written: {getattr(error, 'strerror', None) or error}."
            self.slots = []

    def _slot_closed(self, slot: Any) -> None:
        self._closed.add(id(slot))

    async def close_spider(self, spider: Spider) -> None:
        due = [slot for slot in self.slots if slot.itemcount or (slot.store_empty and slot.batch_id == 1)]
        self._closed.clear()
        await super().close_spider(spider)
        refused = any(name.startswith("feedexport/failed_count") for name in self.crawler.stats.get_stats())
        if refused or any(id(slot) not in self._closed for slot in due):
            self.failure = self.failure or "A feed could not be written to its end."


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
