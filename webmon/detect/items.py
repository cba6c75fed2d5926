"""Verdicts on any spider's items. An item is what its spider picked, so every difference counts."""

from webmon.detect.pages import Change, Page, Sample, Verdict, Visit
from webmon.detect.reading import PageReader
from webmon.diff.edits import Edit, diff


class ItemDetector:
    def __init__(self, reader: PageReader, is_baseline: bool) -> None:
        self._reader, self._is_baseline = reader, is_baseline

    async def verdict(self, page: Page, checksum: str | None) -> Verdict:
        visit, sample = page.visit, page.sample
        if sample.error:
            return Verdict(Change.ERROR, sample, error=sample.error)
        if visit.stored is None:
            assert sample.document
            text = "" if self._is_baseline else "\n".join(sample.document.lines)
            return Verdict(Change.NEW, sample, [Edit("", text)] if text else [])
        if sample.document is None or checksum == visit.stored.signature:
            return Verdict(Change.UNCHANGED, sample)
        edits = diff(self._reader.stored_document(visit), sample.document)
        return Verdict(Change.CHANGED if edits else Change.UNCHANGED, sample, edits)

    def gone(self, visit: Visit, now: float) -> Verdict:
        text = "\n".join(self._reader.stored_document(visit).lines)
        return Verdict(Change.GONE, Sample(visit.url, now), [Edit(text, "")] if text else [])
