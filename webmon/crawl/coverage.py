"""Tells the user what a run leaves out: links passed over, pages past the depth, and what `deny` could drop."""

import shlex

from webmon.crawl.schedule import Schedule
from webmon.report.text import counted, passed_over_line

_DOCUMENTS = (".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ods", ".odt", ".csv")


def coverage_notes(schedule: Schedule, dropped: int, is_baseline: bool) -> list[str]:
    """`dropped` counts the stored pages that are now passed over."""
    notes = schedule.frontier.notes()
    if late := schedule.latecomers.admitted:
        notes.append(f"Read for the first time, since the baseline could not: {counted(late, 'page')}.")
    if dropped:
        notes.append(
            f"No longer checked, because such links are passed over: {counted(dropped, 'stored page')}. "
            "See: webmon report --passed-over"
        )
    if not is_baseline:
        return notes
    if schedule.passed_over:
        notes.append(passed_over_line(schedule.passed_over))
    if beyond := list(schedule.frontier.past_the_depth()):
        notes.append(_depth_note(beyond, schedule.reach.depth_limit))
    if largest := schedule.duplicates.largest():
        notes.append(f"{largest[1]:,} pages mostly say what others say. To drop them: --deny {shlex.quote(largest[0])}")
    return notes


def _depth_note(beyond: list[str], limit: int) -> str:
    documents = sum(url.partition("?")[0].lower().endswith(_DOCUMENTS) for url in beyond)
    among = f", {documents:,} of them to documents" if documents else ""
    return f"Not followed past depth {limit}: {counted(len(beyond), 'link')}{among}. Try --depth {limit + 1}."
