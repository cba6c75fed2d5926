"""Tells the user what a run leaves out: links passed over, pages past the depth, and what `deny` could drop."""

import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from webmon.crawl.passing import Passed
from webmon.report.text import counted, passed_over_line

_DOCUMENTS = (".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ods", ".odt", ".csv")


def passed_over_notes(passed: Mapping[str, Passed], dropped: int, is_baseline: bool) -> list[str]:
    notes = [passed_over_line(passed)] if passed and is_baseline else []
    if dropped:
        notes.append(
            f"No longer checked, because such links are passed over: {counted(dropped, 'stored page')}. "
            "See: webmon report --passed-over"
        )
    return notes


def depth_notes(beyond: Iterable[str], depth_limit: int) -> list[str]:
    endings = Counter(PurePosixPath(url.partition("?")[0]).suffix.lower() for url in beyond)
    if not endings:
        return []
    documents = sum(endings[ending] for ending in _DOCUMENTS)
    among = f", {documents:,} of them to documents" if documents else ""
    return [
        f"Not followed past depth {depth_limit}: {counted(endings.total(), 'link')}{among}. Try --depth {depth_limit + 1}."
    ]


def duplicate_notes(largest: tuple[str, int] | None) -> list[str]:
    if largest is None:
        return []
    pattern, pages = largest
    return [f"{pages:,} pages mostly say what others say. To drop them: --deny {shlex.quote(pattern)}"]
