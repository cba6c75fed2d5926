"""Applies `select`, `ignore` and the named values to XML and feeds. Names are matched without their namespaces."""

import re
from collections import defaultdict
from dataclasses import replace
from html import escape, unescape
from typing import Any

from lxml import etree

from webmon.content.document import Capture, Document, Entry, Unreadable, tidy_lines, visible
from webmon.content.filters import Filters, Selector
from webmon.content.values.reading import Reading, reading_of_text
from webmon.errors import WebmonError

_ENTITY = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&[A-Za-z][\w.-]{0,99};", re.DOTALL)


class XmlTree:
    def __init__(self, capture: Capture, filters: Filters) -> None:
        parser = etree.XMLParser(
            encoding="utf-8", resolve_entities=False, recover=True, remove_comments=True, remove_pis=True
        )
        try:
            self._root = etree.fromstring(_ENTITY.sub(_spelled, capture.decoded()[1].lstrip()).encode(), parser)
        except etree.XMLSyntaxError:
            self._root = None
        if self._root is None or any(
            "PREMATURE" in each.type_name or "NOT_FINISHED" in each.type_name for each in parser.error_log
        ):
            raise Unreadable("the XML is damaged")
        self._filters = filters
        for element in self._root.iter(etree.Element):
            element.tag = _local(element.tag)
            for name in (name for name in element.attrib if _local(name) != name):
                element.set(_local(name), element.attrib.pop(name))

    def _find(self, selector: Selector) -> list[Any]:
        try:
            found = self._root.getroottree().xpath(selector.for_xml) if selector.for_xml else []
        except etree.XPathError as error:
            raise WebmonError(f"The XPath {selector.source} cannot be run: {error}.") from None
        return found if isinstance(found, list) else [str(found)] if found != "" else []

    def values(self) -> dict[str, Reading]:
        readings = {
            name: next(
                filter(None, (reading_of_text(" ".join(_texts(each)), name=name) for each in self._find(selector))),
                None,
            )
            for name, selector in self._filters.named_values.items()
        }
        return {name: reading for name, reading in readings.items() if reading}

    def without_ignored(self) -> str:
        self._remove_ignored()
        etree.cleanup_namespaces(self._root)
        return str(etree.tostring(self._root, encoding="unicode"))

    def _remove_ignored(self) -> None:
        for found in [each for selector in self._filters.ignorers for each in self._find(selector)]:
            if etree.iselement(found):
                found.clear(keep_tail=True)
            elif getattr(found, "is_attribute", False):
                found.getparent().attrib.pop(found.attrname, None)
            elif getattr(found, "is_text", False):
                found.getparent().text = None

    def selected(self, whole: Document) -> Document:
        """What is picked within a feed's entries keeps to its entry, so that one that drops off the end is not missed."""
        self._remove_ignored()
        found = [each for selector in self._filters.selectors for each in self._find(selector)]
        chosen = {each for each in found if etree.iselement(each)}
        by_entry: dict[str, list[str]] = defaultdict(list, {"": []})
        for each in found:
            if not (etree.iselement(each) and chosen.intersection(each.iterancestors())):
                by_entry[_entry_id(each) if whole.entries else ""] += _texts(each)
        lines, entries = list[str](), []
        for name, texts in by_entry.items():
            entries += [Entry(name, len(lines))] if name else []
            lines += self._filters.without_ignored_text(tidy_lines([visible(text) for text in texts]))
        return replace(whole, lines=lines, headings={}, entries=tuple(entries), selected=bool(found))


def _spelled(entity: re.Match[str]) -> str:
    """The parser would drop it. One that HTML has becomes its character, and any other stays as text."""
    return entity[1] or escape(unescape(entity[0]), quote=True)


def _local(name: str) -> str:
    return name.rpartition("}")[2].rpartition(":")[2]


def _texts(found: Any) -> list[str]:
    """An element with no text, such as a link or an enclosure, is its attributes."""
    if not etree.iselement(found):
        return [str(found)]
    return [
        text
        for each in found.iter(etree.Element)
        for text in (
            (each.text or "").strip() or " ".join(f"{name}={value}" for name, value in sorted(each.attrib.items())),
            each.tail or "" if each is not found else "",
        )
    ]


def _entry_id(found: Any) -> str:
    element = found if etree.iselement(found) else found.getparent() if hasattr(found, "getparent") else None
    around = [element, *element.iterancestors()] if element is not None else []
    entry = next((each for each in around if each.tag in ("item", "entry")), None)
    names = (entry.findtext(name) for name in ("guid", "id", "link", "title")) if entry is not None else ()
    return next(filter(None, names), "")
