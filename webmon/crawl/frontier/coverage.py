"""Tells the user what a run leaves out: links passed over, pages past the depth, and what `deny` could drop."""

import shlex

from webmon.content.reasons import Passed, Reason
from webmon.crawl.frontier.planner import Planner
from webmon.crawl.links.actions import without_tokens
from webmon.report.passed_over import in_menus, menu_line, summary_line
from webmon.report.text import counted
from webmon.store.rows import UNLINKED, Alert

_DOCUMENTS = (".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ods", ".odt", ".csv")


def coverage_notes(planner: Planner, dropped: int, is_baseline: bool) -> list[str]:
    """`dropped` counts the stored pages that are now passed over."""
    notes = planner.frontier.notes()
    if late := planner.unread_pages.admitted:
        notes.append(f"Read for the first time, since the baseline could not: {counted(late, 'page')}.")
    if dropped:
        notes.append(
            f"No longer checked, because such links are passed over: {counted(dropped, 'stored page')}. "
            "See: webmon report --passed-over"
        )
    if not is_baseline:
        return notes
    if planner.passed_over:
        notes.append(summary_line(planner.passed_over))
    if menu := in_menus(planner.passed_over):
        notes.append(menu_line(menu))
    if beyond := list(planner.frontier.past_the_depth()):
        notes.append(_depth_note(beyond, planner.reach.depth_limit))
    if largest := planner.duplicates.largest():
        notes.append(f"{largest[1]:,} pages mostly say what others say. To drop them: --deny {shlex.quote(largest[0])}")
    return notes


def dropped_alerts(dropped: list[tuple[int, str, Reason]]) -> list[Alert]:
    """Signed in, a mere doubt stops a page from being watched, so its subscribers must hear of that."""
    doubted = [(depth, url, why) for depth, url, why in dropped if why.kind is Passed.ACTION]
    if not doubted:
        return []
    depth, url, why = min(doubted)
    more = f" The same goes for {counted(len(doubted) - 1, 'more page')}." if doubted[1:] else ""
    said = f"it is no longer checked, because its link may act: {why}.{more} See: webmon report --passed-over"
    return [Alert(without_tokens(url), depth, UNLINKED, said)]


def _depth_note(beyond: list[str], limit: int) -> str:
    documents = sum(url.partition("?")[0].lower().endswith(_DOCUMENTS) for url in beyond)
    among = f", {documents:,} of them to documents" if documents else ""
    return f"Not followed past depth {limit}: {counted(len(beyond), 'link')}{among}. Try --depth {limit + 1}."
