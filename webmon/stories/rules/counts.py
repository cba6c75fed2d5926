"""Explains the counts that a page's coming or going moves, such as "Enforcement (18)"."""

import re
from collections import Counter
from collections.abc import Callable

from webmon.diff.edits import Edit
from webmon.diff.listings import Way
from webmon.diff.words import swaps
from webmon.stories.drafts import Draft
from webmon.stories.pages import EditedPage
from webmon.stories.paging import first_page
from webmon.stories.parts import Part
from webmon.stories.wording import SHORT, bare, has_money, length

_WHOLE = re.compile(r"0|[1-9]\d{0,5}")


def _steps(edit: Edit) -> list[tuple[int, bool]]:
    """By how much each number moved, and whether it stands in brackets. Empty if more than whole numbers changed."""
    old, new = bare(edit.old), bare(edit.new)
    steps = []
    for was, now in swaps(old, new) if edit.swaps and not has_money(new) else ():
        if not (_WHOLE.fullmatch(was.of(old)) and _WHOLE.fullmatch(now.of(new))):
            return []
        steps.append((int(now.of(new)) - int(was.of(old)), new[: now.start].rstrip().endswith(("(", "[", "（"))))
    return steps


def explain_counts(
    page: EditedPage, came: list[Draft], went: list[Draft], lists: Callable[[str], Draft | None]
) -> None:
    """`lists` gives the story that the page with this `page_key` lists, or is named in."""
    listed = next((part.story for part in page.leaves if part.story and part.is_content and part.entry), None)
    listed = listed or lists(page.family)
    ways = Counter(part.way for part in page.leaves if part.story and part.is_content)
    for part in page.open_leaves:
        steps = _steps(part.edits[0]) if part.way in (Way.TEXT, Way.CHANGED) and not part.is_misquotation else []
        if not steps or length(part.added) > 2 * SHORT:
            continue
        causes = came if steps[0][0] > 0 else went
        is_possible = all(-len(went) <= step <= len(came) for step, _ in steps)
        named = lists(part.target) if part.entry else None
        if named and (is_possible or all(abs(step) == 1 and in_brackets for step, in_brackets in steps)):
            part.story = named
        elif is_possible and _turns_pages(page, part):
            part.story = causes[0]
        elif is_possible and part.entry and all(in_brackets for _, in_brackets in steps):
            part.story = causes[0]
            if part.is_content:  # it may as well count seats
                part.story.show(page.url, part.edits[0])
        elif ((listed or not part.is_content) and is_possible and steps[0][0] == len(came) - len(went)) or (
            listed and {step for step, _ in steps} == {ways[Way.JOINED] - ways[Way.LEFT]}
        ):
            part.story = listed or causes[0]  # such as "45 results", or by chance something else
            part.story.show(page.url, part.edits[0])


def _turns_pages(page: EditedPage, part: Part) -> bool:
    return bool(part.entry) and part.target != page.key and first_page(part.target) == page.family
