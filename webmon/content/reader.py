"""Picks the reader for a capture. Each is imported only when it is needed."""

import re
from typing import Any

from w3lib.encoding import html_to_unicode

from webmon.content.document import Capture, Document, Unreadable, media_type, tidy_lines, visible
from webmon.content.filters import Filters
from webmon.content.html import read_html
from webmon.content.kinds import Kind, kind_of
from webmon.content.urls import LinkResolver

# Raise this when a reader's output changes, so that pages are read in full instead of trusted to a 304.
READER_VERSION = 2

_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe|noscript|select|a|div)(\s[^<>]*)?/>")
_BETWEEN_TAGS = re.compile(r"(?<=>)\s*(?=<)")
# An entity that names another or a file, or is long enough to multiply.
_RISKY_ENTITY = re.compile(rb"""<!ENTITY\s+(?:%|\S+\s+(?:SYSTEM|PUBLIC|["'][^"'&]{0,200}&(?!#)|["'][^"']{200}))""")


def decode(capture: Capture) -> tuple[str, str]:
    """The encoding and the text."""
    return html_to_unicode(capture.content_type, capture.body)


def read(capture: Capture, filters: Filters) -> Document:
    """Raises Unreadable for a file that is damaged, encrypted or a bomb."""
    if capture.is_redirect:
        shown, address = LinkResolver(capture.url, capture.url, "utf-8")(capture.body.decode())
        return Document([f"Redirects to <{shown}>"], forward=address)
    kind = kind_of(capture)
    if kind == "html":
        encoding, text = decode(capture)
        if media_type(capture.content_type).endswith("xml"):  # else <script/> would swallow the rest of the page
            text = _SELF_CLOSED.sub(r"<\1\2></\1>", text)
        return read_html(capture.url, text, encoding, filters)
    if kind == "json":
        from webmon.content.data import read_json

        return read_json(decode(capture)[1], filters)
    if kind in ("xml", "feed") and _RISKY_ENTITY.search(capture.body):
        raise Unreadable("the XML declares entities that could expand without end")
    document = _read_other(kind, capture, filters)
    if filters.select and not (filters.assets and capture.content_type.startswith("image/")):
        return Document([], document.links, document.title, selected=False)
    return document


def read_stored(capture: Capture, filters: Filters) -> Document:
    """A version that today's reader refuses can still be compared by its bytes."""
    try:
        return read(capture, filters)
    except Unreadable:
        return _by_bytes(capture)


def _read_other(kind: Kind, capture: Capture, filters: Filters) -> Document:
    if kind in ("text", "xml", "headers"):
        text = visible(decode(capture)[1])
        text = _BETWEEN_TAGS.sub("\n", text) if kind == "xml" else text
        return Document(filters.without_ignored_text(tidy_lines(text.splitlines())))
    if kind in ("listing", "menu"):
        from webmon.content.directories import read_listing, read_menu

        encoding, text = decode(capture)
        found = read_listing(capture.url, text) if kind == "listing" else read_menu(capture.url, capture.body, encoding)
        return Document(filters.without_ignored_text(found.lines), found.links)
    if kind == "bytes":
        return _by_bytes(capture)
    from webmon.content.isolation import extracted

    if kind == "feed":
        from webmon.content.feeds import feed_document

        return feed_document(capture.url, extracted(kind, capture), filters)
    return _office_document(capture, extracted(kind, capture), filters)


def _office_document(capture: Capture, found: dict[str, Any], filters: Filters) -> Document:
    lines = tidy_lines([visible(line) for line in found["lines"]])
    if not lines:  # such as a scan
        return _by_bytes(capture)
    links = dict.fromkeys(map(LinkResolver(capture.url, capture.url, "utf-8"), found.get("links", ())))
    return Document(
        filters.without_ignored_text([*lines, *(f"<{shown}>" for shown, _ in links if shown)]),
        tuple(address for _, address in links if address),
        " ".join(found.get("title", "").replace("\0", "").split()),
        headings=found.get("headings", {}),
    )


def _by_bytes(capture: Capture) -> Document:
    return Document([f"File of {len(capture.body)} bytes, SHA-256 {capture.digest}"], opaque_size=len(capture.body))
