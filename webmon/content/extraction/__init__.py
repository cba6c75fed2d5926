"""The text of PDF and office files, and of feeds."""

from webmon.content.document import Unreadable
from webmon.content.extraction.found import Damaged, Found

_MOST_TEXT = 20_000_000  # characters


def extract(kind: str, data: bytes, *about: str) -> Found:
    """Gives what a file holds, or raises Unreadable. `about` are a feed's address and encoding."""
    from webmon.content.extraction import feed, office, pdf

    readers = {
        "pdf": pdf.read_pdf,
        "word": office.read_word,
        "slides": office.read_slides,
        "open text": office.read_open_document,
        "open slides": office.read_open_document,
        "sheet": office.read_sheet,
    }
    try:
        found = feed.read_feed(data, *about) if kind == "feed" else readers[kind](data)
    except Damaged as why:
        raise Unreadable(f"the file {why}") from None
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001 - each library has its own ways to fail on a broken file
        raise Unreadable("the file is damaged") from None
    if sum(map(len, found.get("lines", ()))) > _MOST_TEXT:
        raise Unreadable(f"the file holds over {_MOST_TEXT:,} characters of text")
    return found
