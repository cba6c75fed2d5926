"""XML that is no feed, with a line for each element."""

import re

from webmon.content.document import Capture, Document, Unreadable, tidy_lines, visible
from webmon.content.filters import Filters

_BETWEEN_TAGS = re.compile(r"(?<=>)\s*(?=<)")
# An entity that names another or a file, or is long enough to multiply.
_RISKY_ENTITY = re.compile(rb"""<!ENTITY\s+(?:%|\S+\s+(?:SYSTEM|PUBLIC|["'][^"'&]{0,200}&(?!#)|["'][^"']{200}))""")


def accepts(capture: Capture) -> bool:
    return capture.media_type.endswith(("/xml", "+xml")) and not capture.media_type.startswith("image/")


def read(capture: Capture, filters: Filters) -> Document:
    refuse_risky_entities(capture)
    text = _BETWEEN_TAGS.sub("\n", visible(capture.decoded()[1]))
    return Document(filters.without_ignored_text(tidy_lines(text.splitlines())))


def refuse_risky_entities(capture: Capture) -> None:
    if _RISKY_ENTITY.search(capture.body):
        raise Unreadable("the XML declares entities that could expand without end")
