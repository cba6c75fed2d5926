"""Web pages."""

import re

from webmon.content.blocks import Place
from webmon.content.document import Capture, Document
from webmon.content.filters import Filters
from webmon.content.html.reading import html_places, read_html
from webmon.content.kinds import is_html

_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe|noscript|select|a|div)(\s[^<>]*)?/>")


def accepts(capture: Capture) -> bool:
    return is_html(capture.media_type)


def read(capture: Capture, filters: Filters) -> Document:
    encoding, text = _markup(capture)
    return read_html(capture.url, text, encoding, filters)


def places(capture: Capture, filters: Filters) -> list[tuple[str, Place]]:
    encoding, text = _markup(capture)
    return html_places(capture.url, text, encoding, filters)


def _markup(capture: Capture) -> tuple[str, str]:
    encoding, text = capture.decoded()
    if capture.media_type.endswith("xml"):  # else <script/> would swallow the rest of the page
        text = _SELF_CLOSED.sub(r"<\1\2></\1>", text)
    return encoding, text
