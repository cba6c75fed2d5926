"""Reads FTP listings and Gopher menus. Their links lead only to their own protocol."""

from urllib.parse import quote, unquote

from webmon.content.document import Document, tidy_lines
from webmon.content.urls import origin_of, other_address, shown_from

_FOLLOWED = "01459Igpdhs;"  # the item types that are files or menus; not searches, telnet or errors


def read_listing(url: str, text: str) -> Document:
    """`text` has a quoted name on each line, with a slash after a folder's."""
    folder = url.rstrip("/") + "/"
    names = text.split()
    return Document(tidy_lines([unquote(name) for name in names]), tuple(folder + name for name in names))


def read_menu(url: str, raw: bytes, encoding: str) -> Document:
    lines, links = [], []
    for row in raw.splitlines():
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
    return Document(tidy_lines(lines), tuple(dict.fromkeys(links)))
