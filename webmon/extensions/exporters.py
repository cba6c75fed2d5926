"""The feed formats that webmon adds or mends."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields
from datetime import datetime
from io import BytesIO
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exporters import BaseItemExporter, CsvItemExporter, JsonItemExporter, JsonLinesItemExporter

from webmon.items import PageItem
from webmon.report import rupinfo
from webmon.report.cells import defused

_PAGE_FIELDS = [field.name for field in fields(PageItem)]


class _QuickPages(BaseItemExporter):
    """Reads a page's fields directly. Through itemadapter, that takes a twentieth of a repeat run."""

    def get_serialized_fields(self, item: Any, *args: Any, **kwargs: Any) -> Iterable[tuple[str, Any]]:
        if type(item) is PageItem and self.fields_to_export is None:
            return [(name, getattr(item, name)) for name in _PAGE_FIELDS]
        return super().get_serialized_fields(item, *args, **kwargs)


class JsonExporter(_QuickPages, JsonItemExporter):
    pass


class JsonLinesExporter(_QuickPages, JsonLinesItemExporter):
    pass


class SafeCsvExporter(CsvItemExporter):
    """A cell that a spreadsheet would run as a formula starts with an apostrophe."""

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        if isinstance(value, list) and all(isinstance(line, str) for line in value):
            return "\n".join(map(defused, value))
        if isinstance(value, list | dict):
            return json.dumps(value, ensure_ascii=False) if value else ""
        return defused(value) if isinstance(value, str) else value


class RupinfoExporter(BaseItemExporter):
    """One record for the run. Each value starts with its length, so nothing is written until the end."""

    def __init__(self, file: BytesIO, site: str, **options: Any) -> None:
        super().__init__(dont_fail=True, **options)
        self._file = file
        self._record = rupinfo.Record(site)

    @classmethod
    def from_crawler(cls, crawler: Crawler, file: BytesIO, **options: Any) -> Self:
        arguments = getattr(crawler.spider, "arguments", None)  # the `site` spider has them
        return cls(file, arguments.start if arguments else "-", **options)

    def export_item(self, item: Any) -> None:
        page = ItemAdapter(item)
        self._record.add(page["change"], page["url"], datetime.fromisoformat(page["checked_at"]).timestamp())

    def finish_exporting(self) -> None:
        self._file.write(rupinfo.write(self._record))
