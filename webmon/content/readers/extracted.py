"""What the readers of PDF, office and spreadsheet files share."""

from webmon.content.document import Capture, Document, tidy_lines, visible
from webmon.content.filters import Filters
from webmon.content.urls import LinkResolver


def extracted_document(kind: str, capture: Capture, filters: Filters) -> Document:
    from webmon.content.extraction import extract
    from webmon.content.readers import binary

    found = extract(kind, capture.body)
    lines = tidy_lines([visible(line) for line in found["lines"]])
    if not lines:  # such as a drawing
        return binary.read(capture, filters)
    links = dict.fromkeys(map(LinkResolver(capture.url, capture.url, "utf-8"), found.get("links", ())))
    return Document(
        filters.without_ignored_text([*lines, *(f"<{shown}>" for shown, _ in links if shown)]),
        tuple(address for _, address in links if address),
        " ".join(found.get("title", "").replace("\0", "").split()),
        headings=found.get("headings", {}),
    )
