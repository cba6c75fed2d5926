"""Tells what kind of thing an answer is."""

import re
from typing import Literal

from webmon.content.document import Capture, media_type

Kind = Literal["html", "json", "feed", "xml", "text", "pdf", "word", "sheet", "listing", "menu", "headers", "bytes"]

LISTING, MENU = "text/x-ftp-listing", "text/x-gopher-menu"
# Parameters of a stored content type, for a body that webmon made in place of the one served.
HEADERS_ONLY, RENDERED = "; webmon=headers", "; webmon=rendered"

_BULKY_ENDING = re.compile(
    r"\.(zip|tar|t?gz|t?bz2?|t?xz|zst|7z|rar|iso|img|dmg|pkg|exe|msix?|deb|rpm|apk|jar|whl|appimage"
    r"|mp[34]|m4[av]|mov|avi|mkv|web[m]|wm[av]|og[agv]|opus|wav|flac|aac|mpe?g)$",
    re.IGNORECASE,
)
_BULKY_TYPE = re.compile(
    r"audio/|video/|application/(x-)?(zip|g?zip|tar|bzip2?|xz|zstd|7z-|rar|vnd\.rar|iso9660|apple-diskimage|msdownload"
    r"|msi|msdos-program|rpm|debian|vnd\.debian|vnd\.android\.package|vnd\.microsoft\.portable|java-archive|ogg)"
)
_OFFICE_ENDING = re.compile(r"\.(doc[xm]|xls[xm]?|ods)$", re.IGNORECASE)
_VAGUE_TYPES = (
    "",
    "application/octet-stream",
    "binary/octet-stream",
    "application/download",
    "application/force-download",
)
_LIST_ITEM = re.compile(r'(?:[^,"]|"[^"]*")+')
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+")
_FEED_ROOT = re.compile(rb"\s*(?:<[?!][^>]*>\s*|\]>\s*)*<(?:rss|(?:\w+:)?feed|rdf:RDF[^>]*purl\.org/rss)\b")


def one_content_type(said: str) -> str:
    """Of several, a browser takes the last that names a type, with the parameters last given for that type."""
    chosen = ""
    for each in _LIST_ITEM.findall(said) if "," in said else ():
        kind = media_type(each)
        if _MEDIA_TYPE.fullmatch(kind) and (";" in each or kind != media_type(chosen)):
            chosen = each.strip()
    return chosen or said


def has_bulky_ending(url: str) -> bool:
    return _BULKY_ENDING.search(url.partition("?")[0]) is not None


def is_bulky(url: str, content_type: str, disposition: str = "") -> bool:
    """An archive, installer, or audio or video file."""
    kind = media_type(content_type)
    name = disposition.rstrip('"; ') if "filename" in disposition else url.partition("?")[0]
    if _OFFICE_ENDING.search(name):
        return False
    return bool(_BULKY_TYPE.match(kind)) or (has_bulky_ending(name) and "html" not in kind)


def is_html(content_type: str) -> bool:
    return media_type(content_type) in ("text/html", "application/xhtml+xml")


def kind_of(capture: Capture) -> Kind:
    kind, head = media_type(capture.content_type), capture.body[:2048].removeprefix(b"\xef\xbb\xbf")
    if capture.content_type.endswith(HEADERS_ONLY):
        return "headers"
    if head.startswith(b"%PDF-") or kind == "application/pdf":
        return "pdf"
    if _FEED_ROOT.match(head) or kind in ("application/rss+xml", "application/atom+xml"):
        return "feed"
    if is_html(kind):
        return "html"
    if office := _office_kind(capture, kind):
        return office
    if kind.endswith(("/json", "+json")) or (kind in _VAGUE_TYPES and capture.url.endswith(".json")):
        return "json"
    if kind.endswith(("/xml", "+xml")) and not kind.startswith("image/"):
        return "xml"
    if kind in (LISTING, MENU):
        return "listing" if kind == LISTING else "menu"
    named_text = capture.url.lower().endswith((".txt", ".csv", ".tsv", ".md")) and b"\0" not in head
    return "text" if kind.startswith("text/") or kind.endswith(("/javascript", "/csv")) or named_text else "bytes"


def _office_kind(capture: Capture, kind: str) -> Kind | None:
    zipped = capture.body.startswith(b"PK\3\4")
    if "wordprocessingml" in kind or (zipped and b"word/document" in capture.body):
        return "word"
    old_excel = capture.body.startswith(b"\xd0\xcf\x11\xe0") and (
        "ms-excel" in kind or capture.url.lower().endswith(".xls")
    )
    return "sheet" if "spreadsheet" in kind or old_excel or (zipped and b"xl/workbook" in capture.body) else None
