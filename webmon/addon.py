"""The Scrapy add-on, which has webmon's pipelines judge any spider's items."""

from scrapy.settings import BaseSettings

from webmon.spiders.components import add_components

# After the usual place for cleaning an item, 300, and before that for storing it, 800.
_PIPELINES = {
    "webmon.pipelines.checksum.ChecksumPipeline": 510,
    "webmon.pipelines.detect.DetectPipeline": 520,
    "webmon.pipelines.record.RecordPipeline": 530,
}


class Addon:
    """It adds its components and changes no other setting."""

    def update_settings(self, settings: BaseSettings) -> None:
        add_components(settings, "ITEM_PIPELINES", _PIPELINES)
        add_components(settings, "EXTENSIONS", {"webmon.extensions.item_run.ItemRun": 0})
        add_components(settings, "DOWNLOADER_MIDDLEWARES", {"webmon.middlewares.failures.FailureCounter": 1})
