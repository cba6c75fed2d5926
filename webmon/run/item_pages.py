"""Reads any spider's items as pages: the key is the address, and the other fields are the content."""

import copy
import json
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Item

from webmon.content.document import Capture, Form
from webmon.detect.outside import Archive
from webmon.detect.pages import NEWS, Page, Sample, Visit
from webmon.errors import WebmonError

GAINED = ("change", "checksum", "previous_checksum", "added", "removed")
_LONGEST_KEY = 2_000  # bytes; PostgreSQL indexes no longer one


@dataclass(eq=False)
class _Open:
    item: Any  # held, so that its id stays its own
    key: str
    page: Page
    own: set[str]  # those of GAINED that the spider fills in itself, and which are therefore content
    written: dict[str, Any] = field(default_factory=dict)
    passed: set[object] = field(default_factory=set)  # pipelines


class ItemPages:
    """Keeps each item's page from the first of webmon's pipelines to the last."""

    def __init__(self, key_field: str, archive: Archive) -> None:
        self._key_field, self._archive = key_field, archive
        self._open: dict[int, _Open] = {}  # by the item's id
        self._by_key: dict[str, list[_Open]] = defaultdict(list)
        self.seen: set[str] = set()  # keys
        self.undelivered: set[str] = set()  # keys of recorded news that has not come out of the pipelines
        self.keyless = self._repeats = 0

    def take_in(self, item: Any) -> Any:
        """Gives a copy to go on with: the spider may build more items from its own, which must gain nothing."""
        item = item.copy() if isinstance(item, Item) else copy.copy(item)
        entry = self._open[id(item)] = self._new_entry(item, self._key(item))
        self._by_key[entry.key].append(entry)
        return item

    def page_of(self, item: Any, pipeline: object) -> Page:
        entry = self._open.get(id(item))
        if entry is None:  # a pipeline between ours has passed on a copy
            waiting = (each for each in self._by_key.get(self._key(item), ()) if pipeline not in each.passed)
            if (entry := next(waiting, None)) is None:
                raise WebmonError(
                    "An item has to pass ChecksumPipeline before webmon's other pipelines, and keep its key after it."
                )
            del self._open[id(entry.item)]
            entry.item, self._open[id(item)] = item, entry
        entry.passed.add(pipeline)
        return entry.page

    def write(self, item: Any, values: Mapping[str, Any]) -> None:
        """Writes to the item itself where its class can hold the field."""
        entry, fields = self._open[id(item)], ItemAdapter(item)
        entry.written |= values
        for name in GAINED:
            if name in values and name not in entry.own:
                with suppress(KeyError, AttributeError, ValueError):  # no such field, or a frozen class
                    fields[name] = values[name]

    def read(self, item: Any, name: str) -> Any:
        entry = self._open[id(item)]
        held = None if name in entry.own else ItemAdapter(item).get(name)
        return held or entry.written.get(name)

    def let_go(self, item: Any) -> None:
        """Takes an item that has been recorded."""
        entry = self._open.pop(id(item))
        self._by_key[entry.key].remove(entry)
        if not self._by_key[entry.key]:
            del self._by_key[entry.key]
        if entry.written.get("change") in NEWS:
            self.undelivered.add(entry.key)

    def note_delivered(self, item: Any) -> None:
        self.undelivered.discard(self._key(item))

    def _key(self, item: Any) -> str:
        value = ItemAdapter(item).get(self._key_field) if ItemAdapter.is_item(item) else None
        if isinstance(value, list | tuple) and len(value) == 1:  # as an item loader gives it
            value = value[0]
        text = "" if value is None or value == [] else str(value)
        return " ".join(text.replace("\0", "").encode(errors="replace").decode().split())

    def _new_entry(self, item: Any, key: str) -> _Open:
        fields = ItemAdapter(item).asdict() if ItemAdapter.is_item(item) else {}
        own = {name for name in GAINED if fields.get(name) not in (None, "", [], ())}
        if not key or len(key.encode()) > _LONGEST_KEY:
            self.keyless += 1
            why = f"is over {_LONGEST_KEY:,} bytes long" if key else "is missing"
            return _Open(item, key, _failed(f"(item {self.keyless})", f"its {self._key_field} {why} (WEBMON_KEY)"), own)
        if key in self.seen:
            self._repeats += 1
            why = f"an earlier item has the same {self._key_field} (WEBMON_KEY)"
            return _Open(item, key, _failed(f"{key} (repeat {self._repeats})", why), own)
        self.seen.add(key)
        content = {name: value for name, value in fields.items() if name in own or name not in GAINED}
        del content[self._key_field]
        body = json.dumps(_plain(content), ensure_ascii=False, sort_keys=True).encode(errors="replace")
        sample = Sample(key, time.time(), 200, capture=Capture(key, 200, "application/json" + Form.ITEM, body))
        return _Open(item, key, Page(Visit(key, 0, self._archive.states([key]).get(key)), sample), own)


def _failed(label: str, why: str) -> Page:
    return Page(Visit(label, 0), Sample(label, time.time(), error=why))


def _plain(value: Any) -> Any:
    """What JSON can hold, the same in every run."""
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value if value is None or isinstance(value, str | int | float) else str(value)
