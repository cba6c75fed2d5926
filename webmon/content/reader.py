"""Picks the reader for a capture."""

import re

from w3lib.encoding import html_to_unicode

from webmon.content.document import Capture, Document, media_type, tidy_lines, visible
from webmon.content.filters import Filters
from webmon.content.html import read_html
from webmon.content.urls import LinkResolver

# Raise this when a reader's output changes, so that pages are read in full instead of trusted to a 304.
READER_VERSION = 1

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_TEXT_ENDINGS = ("/xml", "+xml", "/json", "+json", "/javascript")
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe|noscript|select|a|div)(\s[^<>]*)?/>")
_BETWEEN_TAGS = re.compile(r"(?<=>)\s*(?=<)")


def is_html(content_type: str) -> bool:
    return media_type(content_type) in _HTML_TYPES


def decode(capture: Capture) -> tuple[str, str]:
    """The encoding and the text."""
    return html_to_unicode(capture.content_type, capture.body)


def read(capture: Capture, filters: Filters) -> Document:
    if capture.is_redirect:
        shown, address = LinkResolver(capture.url, capture.url, "utf-8")(capture.body.decode())
        return Document([f"Redirects to <{shown}>"], forward=address)
    kind = media_type(capture.content_type)
    if kind in _HTML_TYPES:
        encoding, text = decode(capture)
        if kind.endswith("xml"):  # to the HTML parser, <script/> would swallow the rest of the page
            text = _SELF_CLOSED.sub(r"<\1\2></\1>", text)
        return read_html(capture.url, text, encoding, filters)
    if filters.select:
        return Document([], selected=False)
    if kind.startswith("text/") or kind.endswith(_TEXT_ENDINGS):
        text = visible(decode(capture)[1])
        if kind.endswith("xml"):
            text = _BETWEEN_TAGS.sub("\n", text)
        return Document(filters.without_ignored_text(tidy_lines(text.splitlines())))
    return Document([f"File of {len(capture.body)} bytes, SHA-256 {capture.digest}"], opaque_size=len(capture.body))
