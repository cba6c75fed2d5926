"""XML that is no feed, with a line for each element."""

import re
from dataclasses import replace

from webmon.content.document import Capture, Document, Unreadable, tidy_lines, visible
from webmon.content.filters import Filters

_BETWEEN_TAGS = re.compile(r"(?<=>)\s*(?=<)")
# An entity that names another or a file, or is long enough to multiply.
_RISKY_ENTITY = re.compile(rb"""<!ENTITY\s+(?:%|\S+\s+(?:SYSTEM|PUBLIC|["'][^"'&]{0,200}&(?!#)|["'][^"']{200}))""")


def accepts(capture: Capture) -> bool:
    return capture.media_type.endswith(("/xml", "+xml")) and not capture.media_type.startswith("image/")


def read(capture: Capture, filters: Filters) -> Document:
    refuse_risky_entities(capture)
    if filters.ignore and not filters.select:
        from webmon.content.readers.xml_selection import XmlTree

        markup = XmlTree(capture, filters).without_ignored()
    else:
        markup = capture.decoded()[1]
    text = _BETWEEN_TAGS.sub("\n", visible(markup))
    return picked(Document(filters.without_ignored_text(tidy_lines(text.splitlines()))), capture, filters)


def picked(whole: Document, capture: Capture, filters: Filters) -> Document:
    """Applies `select` and the named values."""
    can_select = any(selector.for_xml for selector in filters.selectors)
    if not (can_select or filters.values):
        return whole
    from webmon.content.readers.xml_selection import XmlTree

    tree = XmlTree(capture, filters)
    values = tree.values()
    return replace(tree.selected(whole) if can_select else whole, values=values, named=frozenset(values))


def refuse_risky_entities(capture: Capture) -> None:
    if _RISKY_ENTITY.search(capture.body):
        raise Unreadable("the XML declares entities that could expand without end")
