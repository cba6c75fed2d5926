"""What a page's values are once it has its verdict."""

from collections.abc import Mapping

from webmon.content.document import Document
from webmon.content.values.reading import Reading, reading_of_data
from webmon.detect.memory import NO_MEMORY, StoredResults
from webmon.detect.pages import Change, Verdict, Visit
from webmon.diff.edits import Edit


def values_of(visit: Visit, verdict: Verdict) -> dict[str, Reading]:
    """Those that the page has now. A reading that was set aside as noise leaves the one before it standing."""
    memory, document = visit.known.memory if visit.known else NO_MEMORY, verdict.sample.document
    if verdict.change in (Change.ERROR, Change.GONE):
        return {}
    if document is None:
        return {name: reading for name, reading in memory.values.items() if name not in memory.lost_values}
    values = document.values | values_of_hooks(verdict.sample.results)
    steady = values.keys() - document.named - set(map(value_name, verdict.edits)) if verdict.noise else ()
    return values | {name: memory.values[name] for name in steady if name in memory.values}


def values_of_hooks(results: StoredResults) -> dict[str, Reading]:
    flat = (
        (f"{hook}.{key}", value)
        for hook, entry in results.hooks.items()
        for key, value in entry.values.items()
        if not isinstance(value, list)
    )
    return {name: reading for name, value in flat if (reading := reading_of_data(value))}


def value_name(edit: Edit) -> str:
    return (edit.new or edit.old).partition(": ")[0] if edit.is_field else ""


def with_values_to_compare(old: Document, new: Document, last: Mapping[str, Reading]) -> Document:
    """A value that stops matching is no edit. When it is back, it is held against the `last` good reading."""
    if old.values.keys() == new.values.keys() or new.forward:
        return old
    return old.with_values({name: reading for name, reading in {**last, **old.values}.items() if name in new.values})


def name_of_page(document: Document) -> str:
    """Its title, less the site's name if that follows a heading's words."""
    headings = (line for line, rank in document.headings.items() if rank <= 2 and document.title.startswith(line))
    heading = max(headings, key=len, default="")
    return heading if heading and not document.title[len(heading) :].strip()[:1].isalnum() else document.title
