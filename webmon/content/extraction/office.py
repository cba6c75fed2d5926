"""The text of an office suite's files, which are archives of XML."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from webmon.content.extraction.found import Damaged, Found

_MOST_UNZIPPED = 200_000_000  # bytes
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_SIGNS = {"den": "/", "sup": "^", "sub": "_", "rad": "√"}  # what opens these parts of an equation
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


def _archive(data: bytes) -> zipfile.ZipFile:
    if data.startswith(b"\xd0\xcf\x11\xe0"):  # how Office wraps a file that has a password
        raise Damaged("is encrypted")
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > _MOST_UNZIPPED:
        raise Damaged(f"unpacks to over {_MOST_UNZIPPED:,} bytes")
    return archive


def _part(archive: zipfile.ZipFile, name: str) -> Any:
    from lxml import etree

    root = etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False))
    if root.getroottree().docinfo.doctype:
        raise Damaged("declares XML entities")
    etree.strip_elements(root, "{*}Fallback")  # a second copy of each text box
    return root


def _relations(archive: zipfile.ZipFile, name: str, kind: str) -> dict[str, str]:
    """By id, the addresses of a part's links, or the names of the parts that belong to it."""
    folder, file = posixpath.split(name)
    if (listed := f"{folder}/_rels/{file}.rels") not in archive.NameToInfo:
        return {}
    found = {
        each.get("Id"): each.get("Target")
        for each in _part(archive, listed)
        if each.get("Type", "").endswith(f"/{kind}")
    }
    if kind == "hyperlink":
        return found
    return {key: posixpath.normpath(posixpath.join(folder, target)).lstrip("/") for key, target in found.items()}


def read_word(data: bytes) -> Found:
    archive, parts = _archive(data), re.compile(r"word/(document|header|footer|footnotes|endnotes|comments)\d*\.xml")
    names = sorted(filter(parts.fullmatch, archive.namelist()), key=lambda name: ("comments" in name, name))
    if not names:
        raise Damaged("is not a Word document")
    found: Found = {"lines": [], "links": [], "headings": {}}
    for name in names:
        known = len(found["lines"])
        _word_blocks(_part(archive, name), found)
        if "comments" in name:
            found["lines"][known:] = (f"Comment: {line}" for line in found["lines"][known:] if line.strip())
        found["links"] += sorted(_relations(archive, name, "hyperlink").values())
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
    of_the_text = (_W + tag for tag in ("t", "delText", "tab", "br", "p", "noBreakHyphen"))
    for node in block.iter(*of_the_text, *(_MATH + tag for tag in ("t", *_SIGNS))):
        if node.tag.startswith(_MATH):
            pieces.append(_SIGNS.get(_name(node)) or node.text or "")
            continue
        strike = node.getparent().find(f"{_W}rPr/{_W}strike") if node.text else None
        struck = node.tag == f"{_W}delText" or (strike is not None and strike.get(f"{_W}val") not in ("0", "false"))
        text = node.text if node.tag in (f"{_W}t", f"{_W}delText") else "-" if node.tag.endswith("Hyphen") else " "
        pieces.append(f"~~{text or ''}~~" if struck else text or "")
    return "".join(pieces).replace("~~~~", "")


def read_slides(data: bytes) -> Found:
    """In the order in which they are shown, each with its notes."""
    archive, main = _archive(data), "ppt/presentation.xml"
    slides = _relations(archive, main, "slide")
    found: Found = {"lines": [], "links": [], "headings": {}}
    for slide in dict.fromkeys(
        slides[each.get(_RELATION)] for each in _part(archive, main).iter("{*}sldId") if each.get(_RELATION)
    ):
        for name in (
            slide,
            *_relations(archive, slide, "diagramData").values(),
            *_relations(archive, slide, "notesSlide").values(),
        ):
            for block in _blocks(_part(archive, name), "p", "tr"):
                cells = block.findall("{*}tc") or [block]
                found["lines"].append(line := " | ".join(map(_slide_text, cells)))
                if block.xpath("../../*/*/*[local-name()='ph'][@type='title' or @type='ctrTitle']"):
                    found["headings"][" ".join(line.split())] = 1
        for name in _relations(archive, slide, "chart").values():
            for block in _blocks(_part(archive, name), "title", "ser"):
                found["lines"].append(" | ".join(each.text or "" for each in block.iter("{*}t", "{*}v")))
        found["links"] += sorted(_relations(archive, slide, "hyperlink").values())
    return found


def _slide_text(block: Any) -> str:
    """Less its fields, which are the slide's number and the day on which it was saved."""
    nodes = (each for each in block.iter("{*}t", "{*}br", "{*}p") if _name(each.getparent()) != "fld")
    return "".join(each.text or "" if _name(each) == "t" else " " for each in nodes)


def _name(node: Any) -> str:
    return str(node.tag).rpartition("}")[2]


def _blocks(parent: Any, *names: str) -> Iterator[Any]:
    for node in parent:
        yield from [node] if _name(node) in names else _blocks(node, *names)


def read_open_document(data: bytes) -> Found:
    """A text with its headers and footers, or slides."""
    from lxml import etree

    archive = _archive(data)
    if "META-INF/manifest.xml" in archive.NameToInfo and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise Damaged("is encrypted")
    roots = [_part(archive, "content.xml")]
    if "styles.xml" in archive.NameToInfo:
        roots += _part(archive, "styles.xml").iter("{*}header", "{*}footer")
    found: Found = {"lines": [], "links": [], "headings": {}}
    for root in roots:
        etree.strip_elements(
            root,
            "{*}tracked-changes",
            "{*}page-number",
            "{*}page-count",
            "{http://purl.org/dc/elements/1.1/}*",
            with_tail=False,
        )
        for gap in root.iter("{*}s", "{*}tab", "{*}line-break", "{*}p", "{*}note-citation"):
            gap.tail = f" {gap.tail or ''}"
        for block in _blocks(root, "p", "h", "table-row"):
            cells = block.findall("{*}table-cell") or [block]
            found["lines"].append(line := " | ".join("".join(each.itertext()) for each in cells))
            if _name(block) == "h":
                level = _attribute(block, "outline-level")
                found["headings"][" ".join(line.split())] = int(level) if re.fullmatch("[1-6]", level) else 1
        found["links"] += filter(None, (_attribute(each, "href") for each in root.iter("{*}a")))
    return found


def _attribute(node: Any, name: str) -> str:
    return next((str(value) for key, value in node.items() if key.endswith(f"}}{name}")), "")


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
