"""Plain text and CSV, line by line."""

from webmon.content.document import Capture, Document, tidy_lines, visible
from webmon.content.filters import Filters


def accepts(capture: Capture) -> bool:
    named_text = capture.url.lower().endswith((".txt", ".csv", ".tsv", ".md")) and b"\0" not in capture.head
    return capture.media_type.startswith("text/") or capture.media_type.endswith(("/javascript", "/csv")) or named_text


def read(capture: Capture, filters: Filters) -> Document:
    return Document(filters.without_ignored_text(tidy_lines(visible(capture.decoded()[1]).splitlines())))
