"""Sets a sample against the page's stored version."""

import asyncio
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from webmon.content.document import Capture, Document, Form
from webmon.content.filters import Filters
from webmon.content.kinds import is_html
from webmon.content.packed import packed_document
from webmon.content.readers import read_stored
from webmon.content.readers.feed import without_dropped_entries
from webmon.content.technical import facts_of
from webmon.detect.outage import fingerprints
from webmon.detect.outside import Archive
from webmon.detect.page_values import with_values_to_compare
from webmon.detect.pages import Difference, Page, Sample, Visit
from webmon.detect.reading import StoredVersion
from webmon.diff.edits import Edit, diff
from webmon.noise.rule import Evidence, Mark, Visits
from webmon.noise.sifting import find_marks, sift_by_rules
from webmon.runtime.workers.pool import pool
from webmon.runtime.workers.process import Overrun


def compare(visit: Visit, old: Document, sample: Sample) -> Difference:
    assert visit.known and sample.document and sample.capture
    new = sample.document
    if old.entries:
        old = without_dropped_entries(old, new)
    old = with_values_to_compare(old, new, visit.known.memory.values)
    # A page as served says nothing of the page as rendered, so turning `render` on or off is no change.
    types = (visit.known.content_type, sample.capture.content_type)
    comparable = not all(map(is_html, types)) or len({Form.of(each) is Form.RENDERED for each in types}) == 1
    if new.technical and facts_of(types[0]) is None:  # nor is turning `technical` on
        new = new.without_technical()
    edits = diff(old, new) if comparable and old.checksum != new.checksum else []
    difference = Difference(old, sample.document, edits, _marks(edits, visit, old, sample))
    if edits:
        difference.fingerprints = fingerprints(visit.url, sample.document), fingerprints(visit.url, old)
    return difference


async def compare_soon(visit: Visit, stored: StoredVersion, sample: Sample) -> Difference:
    """In a worker, unless the page is so easy that it was not read in one. It may raise Overrun."""
    assert sample.document
    if not sample.prepared:
        with pool.own_work():
            return compare(visit, stored.read(sample), sample)
    lean = replace(sample, prepared=None, picture=None, headers={}, hook_results={})  # the job needs none of these
    size = sample.document.extent[1] + (
        stored.source.extent[1] if isinstance(stored.source, Document) else len(stored.source.body)
    )
    try:
        old, *found = await asyncio.wrap_future(pool.submit(_findings, visit, stored, lean, size=size))
    except Overrun:
        if isinstance(stored.source, Document):
            raise
        # It may be the stored version that is past a limit. Read by itself, that is taken by its bytes.
        read = await asyncio.to_thread(stored.read, sample)
        return await compare_soon(visit, replace(stored, source=read, fields=None), sample)
    return Difference(old or stored.read(sample), sample.document, *found)


def _findings(visit: Visit, stored: StoredVersion, sample: Sample) -> tuple[Any, ...]:
    """A worker's job. It sends back no document that the caller has."""
    found = compare(visit, stored.read(sample), sample)
    old = None if found.old is stored.source else packed_document(found.old, with_places=True)
    return old, found.edits, found.marks, found.fingerprints


def _marks(edits: list[Edit], visit: Visit, old: Document, sample: Sample) -> list[list[Mark]]:
    """Some caches give the time now as `Date`, and some keep the origin's, so both readings of a visit's time count."""
    assert visit.known
    new, known = sample.document or old, visit.known
    readings = {Visits(known.clock, sample.clock), Visits(known.clock + known.memory.age, sample.clock + sample.age)}
    stamped, picked = old.stamped | new.stamped, new.selected is not None
    return find_marks(edits, [Evidence(visits, stamped, picked) for visits in readings])


def without_noise(page: Page, edits: list[Edit]) -> list[Edit]:
    """Puts lines that the site pass has paired anew to the noise rules."""
    assert page.verdict and page.visit.known
    old = page.difference.old if page.difference else Document([])
    marks = _marks(edits, page.visit, old, page.verdict.sample)
    return sift_by_rules(edits, marks, page.visit.known.memory.habits).edits


class HomePages:
    """The start page as stored and as just served, before any filter. Its lines show what the site's template is."""

    def __init__(self, archive: Archive, entrances: Collection[str]) -> None:
        self._archive, self._entrances = archive, entrances
        self._served: list[Capture] = []
        self._documents: list[Document] | None = None

    def add(self, capture: Capture) -> None:
        self._served.append(capture)

    @property
    def documents(self) -> list[Document]:
        if self._documents is None:
            stored = map(self._archive.capture, self._archive.states(self._entrances).values())
            distinct = {capture.identity: capture for capture in (*stored, *self._served)}
            self._documents = [read_stored(capture, Filters()) for capture in distinct.values()]
        return self._documents
