"""Reads one run's pages, and their stored versions, the same way."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from functools import lru_cache, partial
from typing import Any

from w3lib.encoding import html_body_declared_encoding

from webmon.content.blocks import Place
from webmon.content.challenge import CHALLENGE, is_challenge
from webmon.content.document import Capture, Document, Leads, Unreadable
from webmon.content.extraction.scans import tesseract
from webmon.content.fields import field_lines
from webmon.content.filters import Filters
from webmon.content.kinds import is_text
from webmon.content.packed import as_bytes, document_from_bytes, packed_capture, packed_document
from webmon.content.readers import (
    READER_VERSION,
    is_easy_to_read,
    placed,
    places,
    read,
    read_here,
    read_stored,
    too_hard,
)
from webmon.detect.outside import Archive
from webmon.detect.pages import PageState, Prepared, Sample, Visit, pack_leads
from webmon.diff.places import short_hash
from webmon.runtime.workers.pool import pool
from webmon.runtime.workers.process import Overrun

_MOST_KEPT = 64  # documents
_FEW_TAGS = 150  # a page with fewer is read sooner than it is handed to a worker


@lru_cache(maxsize=64)
def _reading_key(filters: Filters, hook_marks: tuple[str, ...]) -> str:
    return short_hash(json.dumps([READER_VERSION, astuple(filters), hook_marks, bool(tesseract())]))


class PageReader:
    """The spider reads a page for its links, and the checksum pipeline for its content. It is parsed once."""

    def __init__(self, filters: Filters, archive: Archive, hook_marks: Sequence[str] = ()) -> None:
        self.filters = filters
        self._archive = archive
        self._kept: dict[str, tuple[object, Document]] = {}
        self.key = _reading_key(filters, tuple(hook_marks))

    def is_as_stored(self, capture: Capture, stored: PageState | None) -> bool:
        """Whether reading it could only give what is stored."""
        if stored is None or capture.is_redirect:
            return False
        return (stored.digest, stored.content_type, stored.reading_key) == (
            capture.digest,
            capture.content_type,
            self.key,
        )

    def read(self, sample: Sample, stored: PageState | None) -> None:
        """Gives the sample its document, with the hooks' results, or else an error. The stored version gets neither."""
        if capture := self._to_read(sample, stored):
            kept = self._kept.pop(capture.url, None)
            if kept and kept[0] == capture.identity:
                sample.document = kept[1]
            else:
                with _as_its_error(sample):
                    sample.document, sample.prepared = _checked(capture, read(capture, self.filters)), None
        if sample.document and sample.hook_results and not sample.error:
            sample.document = sample.document.with_fields(field_lines(sample.results.values))

    async def read_soon(self, sample: Sample, stored: PageState | None) -> None:
        """As `read`, for a sample that has just come. The crawl goes on meanwhile."""
        if not (capture := self._to_read(sample, stored)):
            return
        is_easy = is_easy_to_read(capture, self.filters)
        if is_easy and stored is None and capture.body.count(b"<") < _FEW_TAGS:  # and there is nothing to compare
            self.read(sample, stored)
            return
        if is_easy and not pool.is_worth_it:
            with pool.own_work():
                self.read(sample, stored)
            return
        signature = None if self._archive.baseline else stored.signature if stored else ""
        job = pool.submit(_prepare, capture, self.filters, not is_easy, signature, size=len(capture.body))
        with _as_its_error(sample):
            document, known, sample.prepared = await asyncio.wrap_future(job)
            sample.capture = packed_capture(capture, known)
            sample.document = placed(document, sample.capture, self.filters)

    def _to_read(self, sample: Sample, stored: PageState | None) -> Capture | None:
        if sample.capture is None or sample.error or sample.document:
            return None
        same_results = not sample.hook_results or (stored and stored.results.hooks == sample.results.hooks)
        return None if same_results and self.is_as_stored(sample.capture, stored) else sample.capture

    def put_back(self, sample: Sample) -> None:
        """Takes the document off a sample that is about to travel, and keeps it for the next `read`."""
        if sample.capture and sample.document:
            if len(self._kept) >= _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
            self._kept[sample.capture.url], sample.document = (sample.capture.identity, sample.document), None

    def stored_capture(self, page: PageState) -> Capture:
        return self._archive.capture(page)

    def stored_document(self, visit: Visit, beside: Sample | None = None) -> Document:
        """Its reading is trusted only if it was made as it would be now, so a new filter or webmon is never a change.

        `beside` is what it is compared with.
        """
        return self.stored_version(visit, beside).read(beside)

    def stored_version(self, visit: Visit, beside: Sample | None) -> "StoredVersion":
        assert visit.known
        source = self._kept_reading(visit.known, beside) or self._archive.capture(visit.known)
        return StoredVersion(source, self.filters, visit.old_fields)

    def _kept_reading(self, known: PageState, beside: Sample | None) -> Document | None:
        if not known.document or known.reading_key != self.key:
            return None
        new = beside.capture if beside else None
        if new and _may_be_guessed(new) and _is_guessed_otherwise(self._archive.capture(known), new):
            return None
        data = self._archive.document(known)
        return document_from_bytes(data) if data else None

    def with_places(self, document: Document, known: PageState) -> Document:
        """Takes the stored version of a page. One that was not read just now has none."""
        is_placed = document.find_places is not list
        return document if is_placed else document.place_by(_StoredPlaces(self._archive, known, self.filters))

    def leads(self, visit: Visit, sample: Sample) -> Leads | None:
        """A page that failed or answered 304 leads where its stored version does."""
        if sample.document:
            return sample.document.leads
        if visit.stored is None:
            return None
        return visit.stored.leads if visit.stored.reading_key == self.key else self.stored_document(visit).leads

    def overlooked_links(self, visit: Visit, links: set[str]) -> set[str]:
        """Those of the links that the stored version has too, though it was stored without them."""
        if visit.stored is None or visit.stored.reading_key == self.key:
            return set()
        missing = links.difference(visit.stored.leads.links)
        return missing and missing.intersection(self.stored_document(visit).links)


@dataclass(frozen=True)
class StoredVersion:
    """All that it takes to read one, which a worker can do."""

    source: Document | Capture
    filters: Filters
    fields: list[str] | None

    def read(self, beside: Sample | None) -> Document:
        document = self.source if isinstance(self.source, Document) else _read_again(self.source, self.filters, beside)
        return document.with_fields(self.fields) if self.fields else document


@dataclass
class _StoredPlaces:
    """It loads the body when it is called, or when it goes to a worker."""

    archive: Archive
    known: PageState
    filters: Filters

    def __call__(self) -> list[tuple[str, Place]]:
        return places(self.archive.capture(self.known), self.filters)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (places, self.archive.capture(self.known), self.filters)


@contextmanager
def _as_its_error(sample: Sample) -> Iterator[None]:
    try:
        yield
    except Unreadable as why:
        sample.error = str(why)
    except Overrun as error:
        sample.error = str(too_hard(error))


def _checked(capture: Capture, document: Document) -> Document:
    if is_challenge(capture, document):
        raise Unreadable(CHALLENGE)
    return document


def _prepare(
    capture: Capture, filters: Filters, is_stored: bool, signature: str | None
) -> tuple[Document, dict[str, Any], Prepared]:
    """A worker's job: all that is done with a page's bytes. One that differs from the `signature` will be laid out."""
    whole = _checked(capture, read_here(capture, filters))
    document = packed_document(whole, with_places=signature not in (None, whole.checksum))
    known = {name: getattr(capture, name) for name in ("digest", "packed_body")}
    return document, known, Prepared(pack_leads(document.leads), as_bytes(document) if is_stored else None)


def _read_again(capture: Capture, filters: Filters, sample: Sample | None) -> Document:
    document, new, beside = read_stored(capture, filters), sample and sample.capture, sample and sample.document
    if not (new and beside and _is_guessed_otherwise(capture, new)):
        return document
    said = Capture(capture.url, capture.status, f"{capture.media_type}; charset={new.encoding}", capture.body)
    lines = set(beside.lines)
    return max(document, read_stored(said, filters), key=lambda each: len(lines.intersection(each.lines)))


def _may_be_guessed(new: Capture) -> bool:
    """A page that names no encoding gets one by its bytes, and an edit may tip that."""
    if "charset" in new.content_type.lower() or new.is_redirect or not is_text(new.head):
        return False
    return not html_body_declared_encoding(new.body)


def _is_guessed_otherwise(old: Capture, new: Capture) -> bool:
    if old.content_type != new.content_type or not _may_be_guessed(new):
        return False
    return old.encoding != new.encoding and not html_body_declared_encoding(old.body)
