"""The text of PDF, Word and Excel files, and of feeds."""

import io
import re
import zipfile
from calendar import timegm
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from webmon.content.document import Unreadable

_MOST_UNZIPPED = 200_000_000  # bytes
_MOST_TEXT = 20_000_000  # characters
_NO_CONTENT = re.compile("^(id|title|link|href|author)$|published|updated|created|expired|date|time|comment|count")
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

Found = dict[str, Any]  # "title", "lines", "links" and "headings"; for a feed, "entries"


class Damaged(Exception):
    """Completes the sentence "the file ..."."""


def read_pdf(data: bytes) -> Found:
    import pypdfium2

    lines: list[str] = []
    links: list[str] = []
    try:
        pdf = pypdfium2.PdfDocument(data)
        pdf.init_forms()
        for page in pdf:
            # PDFium marks a hyphen that it takes for a line break's.
            lines += page.get_textpage().get_text_range().replace("\ufffe", "-").replace("\x02", "-").splitlines()
            lines += _pdf_fields(pdf, page) if pdf.formenv else ()
            links += _pdf_links(pdf, page)
            page.close()
    except pypdfium2.PdfiumError as error:
        raise Damaged("is encrypted" if "password" in str(error).lower() else "is a damaged PDF") from None
    return {"title": pdf.get_metadata_value("Title"), "lines": lines, "links": links}


def _pdf_fields(pdf: Any, page: Any) -> list[str]:
    """What has been filled in, as "name: value"."""
    import ctypes

    from pypdfium2 import raw

    def said(ask: Any, widget: Any) -> str:
        buffer = ctypes.create_string_buffer(size := ask(pdf.formenv, widget, None, 0))
        ask(pdf.formenv, widget, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
        return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")

    fields = {}
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        widget = raw.FPDFPage_GetAnnot(page, number)
        if raw.FPDFAnnot_GetSubtype(widget) == raw.FPDF_ANNOT_WIDGET:
            fields[said(raw.FPDFAnnot_GetFormFieldName, widget)] = said(raw.FPDFAnnot_GetFormFieldValue, widget)
        raw.FPDFPage_CloseAnnot(widget)
    return [f"{name}: {value}" for name, value in fields.items() if value not in ("", "Off")]


def _pdf_links(pdf: Any, page: Any) -> Iterator[str]:
    import ctypes

    from pypdfium2 import raw

    at, link, buffer = ctypes.c_int(0), raw.FPDF_LINK(), ctypes.create_string_buffer(4096)
    while raw.FPDFLink_Enumerate(page, ctypes.byref(at), ctypes.byref(link)):
        if (action := raw.FPDFLink_GetAction(link)) and 1 < raw.FPDFAction_GetURIPath(
            pdf, action, buffer, len(buffer)
        ) <= len(buffer):
            yield buffer.value.decode(errors="replace")


def _archive(data: bytes) -> zipfile.ZipFile:
    if data.startswith(b"\xd0\xcf\x11\xe0"):  # how Office wraps a file that has a password
        raise Damaged("is encrypted")
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > _MOST_UNZIPPED:
        raise Damaged(f"unpacks to over {_MOST_UNZIPPED:,} bytes")
    return archive


def read_word(data: bytes) -> Found:
    from lxml import etree

    archive, parser = _archive(data), etree.XMLParser(resolve_entities=False)
    names = sorted(
        name
        for name in archive.namelist()
        if re.fullmatch(r"word/(document|header|footer|footnotes|endnotes)\d*\.xml", name)
    )
    if not names:
        raise Damaged("is not a Word document")
    found: Found = {"lines": [], "links": [], "headings": {}}
    for name in names:
        root = etree.fromstring(archive.read(name), parser)
        if root.getroottree().docinfo.doctype:
            raise Damaged("declares XML entities")
        etree.strip_elements(root, "{*}Fallback")  # a second copy of each text box
        _word_blocks(root, found)
        with suppress(KeyError):
            relations = etree.fromstring(archive.read(f"word/_rels/{name[5:]}.rels"), parser)
            found["links"] += sorted(
                each.get("Target") for each in relations if each.get("Type", "").endswith("/hyperlink")
            )
    return found


def _word_blocks(parent: Any, found: Found) -> None:
    for node in parent:
        if node.tag == f"{_W}tr":
            found["lines"].append(" | ".join(map(_word_text, node.iterchildren(f"{_W}tc", f"{_W}sdt"))))
        elif node.tag == f"{_W}p":
            found["lines"].append(line := _word_text(node))
            style = node.find(f"{_W}pPr/{_W}pStyle")
            if style is not None and (rank := re.fullmatch(r"Heading([1-6])", style.get(f"{_W}val", ""))):
                found["headings"][" ".join(line.split())] = int(rank[1])
        else:
            _word_blocks(node, found)


def _word_text(block: Any) -> str:
    pieces = []
    for node in block.iter(*(_W + tag for tag in ("t", "delText", "tab", "br", "p", "noBreakHyphen"))):
        strike = node.getparent().find(f"{_W}rPr/{_W}strike") if node.text else None
        struck = node.tag == f"{_W}delText" or (strike is not None and strike.get(f"{_W}val") not in ("0", "false"))
        text = node.text if node.tag in (f"{_W}t", f"{_W}delText") else "-" if node.tag.endswith("Hyphen") else " "
        pieces.append(f"~~{text or ''}~~" if struck else text or "")
    return "".join(pieces).replace("~~~~", "")


def read_sheet(data: bytes) -> Found:
    from python_calamine import CalamineWorkbook, PasswordError

    if data.startswith(b"PK"):
        _archive(data)
    found: Found = {"lines": [], "headings": {}}
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise Damaged("is encrypted") from None
    for name in workbook.sheet_names:
        found["lines"].append(name)
        found["headings"][name] = 1
        for row in workbook.get_sheet_by_name(name).to_python():
            cells = (f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row)
            found["lines"].append(" | ".join(cells).rstrip(" |"))
    return found


def read_feed(data: bytes, url: str, encoding: str) -> Found:
    import feedparser

    headers = {"content-location": url, "content-type": f"application/xml; charset={encoding}"}
    feed = feedparser.parse(
        io.BytesIO(data), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
    )
    if not feed.get("version") or (
        feed.bozo and not re.search(rb"</(rss|(\w+:)?feed|rdf:RDF)>", data[-4096:].replace(b"\0", b""))
    ):
        raise Damaged("is a damaged feed")
    entries = [
        {
            "id": entry.get("id") or entry.get("link") or entry.get("title", ""),
            "at": timegm(when)
            if (when := entry.get("published_parsed") or dict.get(entry, "updated_parsed"))
            else None,
            "title": entry.get("title_detail"),
            "links": [
                *(
                    each["href"]
                    for each in entry.get("links", ())
                    if each.get("href") and each.get("rel") in ("alternate", "enclosure")
                ),
                *(each["src"] for each in entry.get("content", ()) if each.get("src")),
            ],
            "parts": (parts := _entry_parts(entry)),
            "base": next((part["base"] for part in reversed(parts) if part.get("base")), url),
        }
        for entry in feed.entries
    ]
    return {"title": feed.feed.get("title", ""), "entries": entries}


def _entry_parts(entry: Any) -> list[dict[str, str]]:
    """Where the usual elements have no text, it is in those that the feed made up."""
    parts = [*filter(None, [entry.get("summary_detail")]), *entry.get("content", ())]
    if any(part["value"].strip() for part in parts):
        return parts
    others = (value for name, value in sorted(entry.items()) if isinstance(value, str) and not _NO_CONTENT.search(name))
    return [{"type": "text/html", "value": value} for value in others]


def extract(kind: str, data: bytes, *about: str) -> Found:
    """Gives what a file holds, or raises Unreadable. `about` are a feed's address and encoding."""
    try:
        found = (
            read_feed(data, *about)
            if kind == "feed"
            else {"pdf": read_pdf, "word": read_word, "sheet": read_sheet}[kind](data)
        )
    except Damaged as why:
        raise Unreadable(f"the file {why}") from None
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001 - each library has its own ways to fail on a broken file
        raise Unreadable("the file is damaged") from None
    if sum(map(len, found.get("lines", ()))) > _MOST_TEXT:
        raise Unreadable(f"the file holds over {_MOST_TEXT:,} characters of text")
    return found
