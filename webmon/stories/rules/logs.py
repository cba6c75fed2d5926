"""Explains the rows of a wiki's recent changes, or the like. Each has many links, and most name its page in some way."""

import re
from collections import Counter
from urllib.parse import parse_qsl, unquote

from webmon.content.blocks import TARGET
from webmon.content.urls import link_key, origin_of
from webmon.diff.edits import Edit
from webmon.diff.words import swaps
from webmon.stories.drafts import Draft
from webmon.stories.pages import EditedPage
from webmon.stories.parts import Part
from webmon.stories.wording import bare, has_money, length

_LEAST_IN_A_ROW = 4  # links
_MOST_BY_A_LINK = 6  # words


def explain_log_rows(logs: list[EditedPage], edited: dict[str, Draft]) -> None:
    names = {
        name: draft for draft in edited.values() for url in (draft.url, draft.old_url) if (name := _last_name(url))
    }
    for page in logs:
        rows = (
            part
            for part in page.parts
            if part.story and _is_a_row(part, _LEAST_IN_A_ROW) and _has_a_time(part.edits[0])
        )
        cause = next((part.story for part in rows), None)
        for part in (part for part in page.open_parts if _is_a_row(part, _LEAST_IN_A_ROW)):
            if draft := _named_by(part.edits[0], page, edited, names):
                _show(page, part, cause := draft)
        for part in page.open_parts if cause else ():  # a log may group its rows anew around the new one
            if cause and _is_a_row(part, 2) and _has_a_time(part.edits[0]):
                _show(page, part, cause)


def _targets(edit: Edit) -> list[str]:
    return max(([each[1:-1] for each in TARGET.findall(line)] for line in (edit.new, edit.old)), key=len)


def _is_a_row(part: Part, least_links: int) -> bool:
    edit = part.edits[0]
    is_dense = least_links <= len(_targets(edit)) >= length([edit.new or edit.old]) / _MOST_BY_A_LINK
    return len(part.edits) == 1 and part.is_content and is_dense and not has_money(edit.new)


def _has_a_time(edit: Edit) -> bool:
    return re.search(r"\b\d\d?:\d\d\b", bare(edit.new or edit.old)) is not None


def _named_by(edit: Edit, page: EditedPage, edited: dict[str, Draft], names: dict[str, Draft]) -> Draft | None:
    origin, targets = origin_of(page.url), _targets(edit)
    linked = (edited.get(link_key(origin, each).partition("#")[0]) for each in targets)
    asked_for = (names.get(value) for each in targets for _, value in parse_qsl(each.partition("?")[2]))
    naming = Counter(draft for draft in (*linked, *asked_for) if draft and draft is not page.draft)
    return next((draft for draft, times in naming.most_common(1) if times > 1), None)


def _show(page: EditedPage, part: Part, draft: Draft) -> None:
    part.story = draft
    old, new = bare(part.edits[0].old), bare(part.edits[0].new)
    draft.show(page.url, Edit(old, new, swaps=swaps(old, new) if old and new else []))


def _last_name(url: str) -> str:
    return unquote(re.split("[/=]", url.rstrip("/"))[-1])
