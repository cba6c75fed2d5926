"""Explains an edit that shows on several pages because they hold the same text."""

from collections import defaultdict

from webmon.diff.listings import Way
from webmon.stories.pages import EditedPage, Pages
from webmon.stories.parts import Part
from webmon.stories.rules.echoes import quotable
from webmon.stories.wording import length, unmarked

_LEAST_PASSAGE = 40  # words that are no coincidence
_MOST_HOLDERS = 20  # pages; an edit on more is the site's


def explain_copies(pages: Pages, edited: list[EditedPage]) -> None:
    """Two products whose prices change alike are two stories. A product and its print version are one."""
    changed = quotable(edited)
    text = {page: [part for part in page.open_parts if part.is_own_text(changed)] for page in edited}
    holders: dict[tuple[str, ...], list[EditedPage]] = defaultdict(list)
    for page in sorted(edited, key=_nearest_first):
        for key in {part.key for part in text[page]} if not page.twins else ():
            holders[key].append(page)
    pairs = {
        (original, copy): None
        for alike in holders.values()
        if 1 < len(alike) <= _MOST_HOLDERS
        for original in alike[:4]
        for copy in alike
        if copy is not original
    }
    originals: set[EditedPage] = set()
    for has_whole_text in (True, False):
        for original, copy in pairs:
            keys = {part.key for part in text[original] if part.is_open}
            shared = [part for part in text[copy] if part.is_open and part.key in keys]
            if not shared or copy in originals:
                continue
            if _holds(pages, copy, original) if has_whole_text else _is_a_passage(shared):
                originals.add(original)
                _join(copy, shared, original)


def _nearest_first(page: EditedPage) -> tuple[int, int, str]:
    return page.draft.depth, len(page.url), page.url


def _holds(pages: Pages, copy: EditedPage, original: EditedPage) -> bool:
    name, document = original.draft.name, pages.change(copy.url).new
    if name != copy.draft.name and not (document and name in map(unmarked, document.lines)):
        return False  # as most do, which spares laying them out
    own = (line for line in pages.layout(original.url).own_lines if not pages.new_template.is_common(line))
    lines = {unmarked(line): length([line]) for line in own}
    others = {unmarked(line) for line in pages.layout(copy.url).own_lines}
    is_named = original.draft.name in others or original.draft.name == copy.draft.name
    return is_named and sum(size for line, size in lines.items() if line in others) >= 0.7 * sum(lines.values())


def _is_a_passage(shared: list[Part]) -> bool:
    return length(line for part in shared if not part.removed for line in part.added) >= _LEAST_PASSAGE


def _join(copy: EditedPage, shared: list[Part], original: EditedPage) -> None:
    for part in shared:
        part.story = original.draft
    copy.copy_of = original.draft
    passage = {edit.new_at for part in shared if not part.removed for edit in part.edits}
    for part in copy.open_parts:  # a passage's heading may be worded differently on each page
        edit = part.edits[0]
        if not edit.old and edit.new_at + 1 in passage and edit.new in copy.changed_headings:
            part.story = original.draft
            original.draft.show(copy.url, edit)


def explain_same_entries(edited: list[EditedPage]) -> None:
    """An entry that joins or leaves several listings is told once, for the first of them."""
    first: dict[tuple[Way, str, tuple[str, ...]], EditedPage] = {}
    for page in sorted(edited, key=_nearest_first):
        for part in page.open_parts:
            if part.is_content and part.entry and part.way is not Way.SORTED:
                teller = first.setdefault((part.way, part.entry, part.key), page)
                part.story = teller.draft if teller is not page else None
