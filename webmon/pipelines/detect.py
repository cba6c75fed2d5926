from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from webmon.compare.edits import added_lines, removed_lines
from webmon.content.document import media_type
from webmon.items import PageItem
from webmon.spiders.host import spider_of
from webmon.store.rows import Change


class DetectPipeline:
    """Has the page judged against the store, and writes the verdict into the item."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_item(self, item: Any) -> Any:
        if not isinstance(item, PageItem):
            return item
        if item.run.fault:
            raise DropItem("its run has failed", log_level="DEBUG")
        verdict = item.page.verdict = await spider_of(self._crawler).judges[item.run].judge(item.page)
        sample, known = verdict.sample, item.page.visit.known
        good = verdict.change not in (Change.ERROR, Change.GONE)
        described = sample.document if good and sample.document else known
        typed = sample.capture or known
        fields = ItemAdapter(item)
        fields.update(
            change=verdict.change.value,
            status=sample.status,
            content_type=media_type(typed.content_type) if typed else "",
            title=described.title if described else "",
            added=added_lines(verdict.edits),
            removed=removed_lines(verdict.edits),
            noise=[vars(noise) for noise in verdict.noise],
            error=verdict.error or None,
        )
        if verdict.change == Change.UNCHANGED and known:
            fields["checksum"] = fields["previous_checksum"]
        elif sample is not item.page.sample or not good:
            fields["checksum"] = sample.document.checksum if good and sample.document else None
        self._crawler.stats.inc_value(f"webmon/{verdict.change}")
        return item
