"""A Gopher menu. Its links lead only to Gopher."""

from urllib.parse import quote

from webmon.content.document import Capture, Document, tidy_lines
from webmon.content.filters import Filters
from webmon.content.kinds import MENU
from webmon.content.urls import origin_of, other_address, shown_from

_FOLLOWED = "01459Igpdhs;"  # the item types that are files or menus; not searches, telnet or errors


def accepts(capture: Capture) -> bool:
    return capture.media_type == MENU


def read(capture: Capture, filters: Filters) -> Document:
    url, encoding, lines, links = capture.url, capture.decoded()[0], [], []
    for row in capture.body.splitlines():
        label, selector, host, port, *_ = [*row[1:].split(b"\t"), b"", b"", b""]
        kind, target = row[:1].decode("latin-1"), None
        if selector.startswith((b"URL:", b"/URL:")):
            target = quote(selector.partition(b":")[2], "%/:?&=#+")
        elif kind not in "i3" and host:
            target = other_address(
                f"gopher://{host.decode('latin-1')}:{port.decode('latin-1').strip() or 70}/{quote(kind)}{quote(selector)}"
            )
            if target and kind in _FOLLOWED:
                links.append(origin_of(target) + "/" if kind == "1" and selector in (b"", b"/") else target)
        lines.append(label.decode(encoding, "replace") + (f" <{shown_from(url, target)}>" if target else ""))
    return Document(filters.without_ignored_text(tidy_lines(lines)), tuple(dict.fromkeys(links)))
