from typing import Any

from webmon.items import PageItem


class RecordPipeline:
    """Stages the page's version and change record. They count once the run commits."""

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and item.page.verdict and not item.run.fault:
            item.run.ledger.record(item.page, item.page.verdict)
        return item
