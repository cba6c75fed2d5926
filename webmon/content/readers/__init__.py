"""The readers, each of which turns one kind of file into a document.

To add one, write a module here with `accepts` and `read`, and name it in READERS.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from typing import Any, Protocol, TypeVar, cast

from webmon.content.blocks import Place
from webmon.content.document import Capture, Document, Form, Unreadable
from webmon.content.filters import Filters
from webmon.content.packed import packed_document
from webmon.runtime.patterns import SlowPattern
from webmon.runtime.workers.pool import pool
from webmon.runtime.workers.process import Overrun

Result = TypeVar("Result")

# Raise this when a reader's output changes, so that pages are read in full instead of trusted to a 304.
READER_VERSION = 5

_EASY_SIZE, _EASY_WORK = 32_000, 4_000_000  # bytes, and bytes times tags
_NO_FILTERS = Filters()

# The first that accepts a capture reads it. Each is imported when it is first asked.
READERS = (
    "redirect",
    "large_file",
    "pdf",
    "feed",
    "html",
    "office",
    "sheet",
    "item",
    "json_values",
    "xml",
    "ftp_listing",
    "gopher_menu",
    "text",
    "binary",
)


class Reader(Protocol):
    """A module may also have `places`, and set MAY_SWELL if a small file can hold much. One that can apply `select` sets `selected`."""

    def accepts(self, capture: Capture) -> bool: ...

    def read(self, capture: Capture, filters: Filters) -> Document: ...


@cache
def _reader(name: str) -> Reader:
    return cast(Reader, import_module(f"{__name__}.{name}"))


def kind_of(capture: Capture) -> str:
    """The name of its reader."""
    return next(name for name in READERS if _reader(name).accepts(capture))


def is_easy_to_read(capture: Capture, filters: Filters) -> bool:
    """Whether no content of its size could do harm. A parser may have to copy all of a page's markup for each tag."""
    body = capture.body
    if capture.is_redirect or capture.form is Form.ITEM:
        return True
    if len(body) > _EASY_SIZE or len(body) * (body.count(b"<") + body.count(b"&")) > _EASY_WORK or filters.may_be_slow:
        return False
    return not getattr(_reader(kind_of(capture)), "MAY_SWELL", False)


def read(capture: Capture, filters: Filters) -> Document:
    """Reads in a worker unless that is needless. Raises Unreadable for a file that is damaged, encrypted or past a limit."""
    if is_easy_to_read(capture, filters):
        return placed(read_here(capture, filters), capture, filters)
    try:
        return placed(pool.call(read_and_pack, capture, filters, size=len(capture.body)), capture, filters)
    except Overrun as error:
        raise too_hard(error) from None


def too_hard(error: Overrun) -> Unreadable:
    return Unreadable(f"the page cannot be read: it {error}")


def read_and_pack(capture: Capture, filters: Filters) -> Document:
    return packed_document(read_here(capture, filters), with_places=True)


def placed(document: Document, capture: Capture, filters: Filters) -> Document:
    """A document that has lost its places, as one that was packed has, finds them by parsing its page again."""
    return document.place_by(partial(places, capture, filters)) if document.find_places is list else document


def places(capture: Capture, filters: Filters) -> list[tuple[str, Place]]:
    find = getattr(_reader(kind_of(capture)), "places", None)
    return (find and within_limits(find, capture, filters, filters=filters)) or []


def within_limits(
    parse: Callable[..., Result], capture: Capture, *arguments: Any, filters: Filters = _NO_FILTERS
) -> Result | None:
    """For anything else that parses a page, and applies these `filters`. Gives None if the page is past a limit."""
    with suppress(Overrun, SlowPattern):
        if is_easy_to_read(capture, filters):
            return parse(capture, *arguments)
        return pool.call(parse, capture, *arguments, size=len(capture.body))
    return None


def read_here(capture: Capture, filters: Filters) -> Document:
    """As `read`, but with no limit."""
    try:
        return _read(capture, filters)
    except SlowPattern as error:
        raise Unreadable(str(error)) from None


def _read(capture: Capture, filters: Filters) -> Document:
    document = _reader(kind_of(capture)).read(capture, filters)
    is_asset = filters.assets and capture.content_type.startswith("image/")
    if filters.select and document.selected is None and not (is_asset or capture.is_redirect):
        unfit = f"select can never match a file of this kind ({capture.media_type or 'no type'}); deny its address"
        return Document([], document.links, document.title, selected=False, unfit=unfit)
    if filters.technical:
        from webmon.content.technical import technical_lines

        document = replace(document, technical=tuple(filters.without_ignored_text(list(technical_lines(capture)))))
    return document.with_fields([]) if document.values or document.offers or document.technical else document


def read_stored(capture: Capture, filters: Filters) -> Document:
    """As `read`, but a version that today's reader refuses is still compared by its bytes."""
    try:
        return read(capture, filters)
    except Unreadable:
        return by_its_bytes(capture, filters)


def by_its_bytes(capture: Capture, filters: Filters) -> Document:
    return _reader("binary").read(capture, filters)
