"""`watch import`: a list of URLs, a CSV, or urlwatch's urls.yaml."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from w3lib.encoding import html_to_unicode

from webmon.errors import WebmonError
from webmon.store.watches import Subscription, Watches
from webmon.watching.registry import WatchRequest, register
from webmon.watching.tables import find_table, read_table

LARGEST = 20_000_000  # bytes
_YAML = re.compile(r"^(- +)?(url|name|kind|command|navigate) *:\s", re.MULTILINE)
_ADDRESS = re.compile(r"\w+://|[^\s/:]+[.:][^\s/]*\w(/|$)", re.IGNORECASE)


@dataclass
class Imported:
    added: list[Subscription] = field(default_factory=list)
    known: int = 0
    problems: list[str] = field(default_factory=list)


def import_watches(watches: Watches, data: bytes, targets: tuple[str, ...], preferences: Mapping[str, Any]) -> Imported:
    """`targets` and `preferences` stand in for what a row does not say."""
    if len(data) > LARGEST:
        raise WebmonError(f"The file is over the limit of {LARGEST:,} bytes.")
    text = html_to_unicode(None, data)[1]
    if "\0" in text:
        raise WebmonError("The file is not text; save a spreadsheet as CSV first.")
    try:
        orders = list(_orders(text))
    except csv.Error as error:
        raise WebmonError(f"The file is not valid CSV: {error}.") from None
    if not orders:
        raise WebmonError("The file holds no watches.")
    imported = Imported()
    with watches.editing() as editor:
        for where, order in orders:
            try:
                if isinstance(order, str):
                    raise WebmonError(order)
                if not _ADDRESS.match(start := order.arguments["start"].strip()):
                    raise WebmonError(f"{start!r} is not a web address." if start else "it has no url.")
                order = replace(
                    order, targets=order.targets or targets, preferences={**preferences, **order.preferences}
                )
                results = register(editor, order, may_change=False)
            except WebmonError as error:
                imported.problems.append(f"{where}: {error}")
                continue
            imported.added += (subscription for subscription, new in results if new)
            imported.known += sum(not new for _, new in results)
    return imported


def _orders(text: str) -> Iterator[tuple[str, WatchRequest | str]]:
    if _YAML.search(text):
        from webmon.watching.urlwatch import read_jobs

        yield from read_jobs(text)
    elif table := find_table(text):
        yield from read_table(*table)
    else:
        yield from _listed(text)


def _listed(text: str) -> Iterator[tuple[str, WatchRequest | str]]:
    for number, line in enumerate(text.splitlines(), 1):
        entry = re.sub(r"(^|\s)#.*", "", line).strip(" \t\xa0\ufeff\u200b,;").strip("\"'<>")
        if re.search(r"\s|[,;]\S+@|[,;]https?://", entry):
            yield f"line {number}", "it is more than one address; a table needs a header row with a url column."
        elif entry:
            yield f"line {number}", WatchRequest({"start": entry})
