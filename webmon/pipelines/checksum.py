from typing import Any

from itemadapter import ItemAdapter

from webmon.items import PageItem


class ChecksumPipeline:
    """Puts the content's checksum beside the stored one."""

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem):
            fields, stored, sample = ItemAdapter(item), item.page.visit.stored, item.page.sample
            fields["previous_checksum"] = stored.checksum if stored else None
            if not sample.error:
                fields["checksum"] = sample.document.checksum if sample.document else fields["previous_checksum"]
        return item
