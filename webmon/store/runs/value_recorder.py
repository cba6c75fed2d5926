"""Stages the readings that a run finds, and notices the values that stop matching."""

from dataclasses import replace

from webmon.content.filters import Filters
from webmon.content.values.reading import Reading
from webmon.detect.memory import NO_MEMORY, PageMemory
from webmon.detect.page_values import name_of_page, value_name, values_of
from webmon.detect.pages import Change, Verdict, Visit
from webmon.store.history.readings import Readings, ValueChange
from webmon.store.rows import Alert, Trouble
from webmon.store.runs.announcing import TOLD_AFTER
from webmon.store.runs.staging import Staging

VALUE = "value "  # opens the subject of an alert
_LOST = "it no longer matches"


class ValueRecorder:
    def __init__(self, staging: Staging, filters: Filters, reading_key: str) -> None:
        self._staging, self._reading_key = staging, reading_key
        self._named, self._followed = filters.named_values.keys(), filters.value_names
        self._matched: set[str] = set()
        self._lost: dict[str, list[str]] = {}  # by name: the pages

    def record(self, visit: Visit, verdict: Verdict) -> list[Alert]:
        """Also has the page remember its last good readings."""
        known, document = visit.known, verdict.sample.document
        memory = verdict.memory or (known.memory if known else NO_MEMORY)
        values = values_of(visit, verdict)
        self._matched.update(values, memory.values)
        if not (values or memory.values) or verdict.change in (Change.ERROR, Change.GONE):
            return []
        if document:
            self._stage(visit, verdict, values, name_of_page(document))
        missing = () if document and document.forward else (memory.values.keys() & self._followed) - values.keys()
        lost = {name: min(memory.lost_values.get(name, 0), TOLD_AFTER) + 1 for name in missing}
        for name in self._named & lost.keys():
            self._lost.setdefault(name, []).append(visit.url)
        verdict.memory = replace(memory, values={name: memory.values[name] for name in lost} | values, lost_values=lost)
        failing = [name for name, times in lost.items() if times == TOLD_AFTER]
        back = [name for name in values if memory.lost_values.get(name, 0) >= TOLD_AFTER]
        return [Alert(visit.url, visit.depth, VALUE + name, _LOST * (name in lost)) for name in sorted(failing + back)]

    def pass_by(self, memory: PageMemory) -> None:
        """Takes a page that is not read in this run."""
        self._matched.update(memory.values)

    def _stage(self, visit: Visit, verdict: Verdict, values: dict[str, Reading], page: str) -> None:
        known, staging = visit.known, self._staging
        last = known.memory.values if known else {}
        read_otherwise: set[str] = set()  # the page says what it said, so they meet no condition
        if known and known.reading_key != self._reading_key:  # its history may have just been filled in
            last = Readings(staging.lock.database).last_of_page(staging.site.id, known.url)
            read_otherwise = last.keys() - set(map(value_name, verdict.edits)) if visit.stored else set()
        for name, reading in values.items():
            before = last.get(name)
            if before is None or before.text != reading.text or (known and known.url != visit.url):
                before = reading if name in read_otherwise else before
                staging.stage_reading(
                    ValueChange(visit.url, name, staging.run_id, staging.started_at, page, reading, before)
                )

    @property
    def unmatched(self) -> dict[str, str]:
        """The troubles of the values that have never matched, by subject."""
        never = (name for name in self._named if name not in self._matched)
        return {Trouble.UNMATCHED + name: f"The value {name} matches nothing on any page." for name in never}

    def notes(self) -> list[str]:
        notes = []
        for name, (url, *others) in self._lost.items():
            notes.append(
                f"The value {name} no longer matches on {url}{f', and on {len(others):,} more' if others else ''}."
            )
        return notes
