"""A site's values over time, as text, CSV and JSON."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from webmon.report.cells import defused
from webmon.report.styled import Line
from webmon.report.text import moment
from webmon.store.history.readings import ValueChange

COLUMNS = ("time", "url", "name", "text", "number", "unit")


def value_as_json(change: ValueChange) -> dict[str, Any]:
    time = datetime.fromtimestamp(int(change.at), UTC).isoformat()
    return {"time": time, "url": change.url, "name": change.name, **change.reading.as_json()}


def as_csv(changes: Iterable[ValueChange]) -> str:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(COLUMNS)
    for row in map(value_as_json, changes):
        writer.writerow(defused(cell) if isinstance(cell, str) else cell for cell in row.values())
    return out.getvalue()


def as_text(changes: Iterable[ValueChange]) -> Iterator[Line]:
    """Page by page."""
    by_page: dict[str, list[ValueChange]] = defaultdict(list)
    for change in changes:
        by_page[change.url].append(change)
    for url, listed in sorted(by_page.items()):
        yield [(listed[-1].page, "bold"), (f"  {url}" if listed[-1].page else url, "dim")]
        width = max(len(change.name) for change in listed)
        for change in sorted(listed, key=lambda change: change.name):
            yield [(f"  {moment(change.at)}  ", "dim"), (f"{change.name:<{width}}  {change.reading.text}", "")]
