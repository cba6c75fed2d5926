from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webmon.items import PageItem
from webmon.spiders.host import HostSpider, spider_of


class ResultsPipeline:
    """Puts the hooks' results into the item, less those that their conf drops or has seen on another page."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not (isinstance(crawler.spider, HostSpider) and crawler.spider.hooks):
            raise NotConfigured
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        layer = spider_of(self._crawler).hook_layer
        hooks = layer.of.get(item.run) if isinstance(item, PageItem) and layer else None
        if not (isinstance(item, PageItem) and item.page.verdict and hooks) or item.page.verdict.error:
            return item
        for name, result in item.page.verdict.sample.hook_results.items():
            if result.values is None or hooks.is_duplicate(name, result.identities):
                item.withheld.add(name)
            else:
                ItemAdapter(item)["results"][name] = {**result.values, "success": result.success}
        return item
