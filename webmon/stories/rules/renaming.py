"""Makes one story of a name, a version or the numbers of sections, which change in other words on each page."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import replace

from webmon.content.blocks import TARGET, Region
from webmon.stories.drafts import Draft
from webmon.stories.pages import EditedPage, Pages
from webmon.stories.parts import Part
from webmon.stories.story import Kind
from webmon.stories.wording import bare

_MANY = 5  # pages
_VERSION = re.compile(r"v?\d+(\.\d+)+\w*")
_NUMBER = r"(?<![\w.])(?:[A-Z](?=\.\d)|\d{1,3})(?:\.\d{1,3})*"
_OF_A_SECTION = re.compile(rf"^{_NUMBER}(?=\. \w)")
_CITED = re.compile(rf"{_NUMBER}(?=\. \w| <)")

_Found = list[tuple[EditedPage, Part]]


def fold_renaming(pages: Pages, edited: list[EditedPage]) -> list[Draft]:
    """The same words gave way in most pages' titles, or a version did in one title and on many pages."""
    by_swap: dict[tuple[str, ...], _Found] = defaultdict(list)
    for page, part in _reworded(edited):
        by_swap[part.swapped].append((page, part))
    drafts = []
    for swapped, found in by_swap.items():
        titled = sum(part.region is Region.TITLE for _, part in found)
        is_a_version = all(map(_VERSION.fullmatch, swapped)) and not _has_a_price(found)
        if titled >= max(2, pages.count / 2) or (titled and is_a_version and _spread(found) >= _MANY):
            page, shortest = min(found, key=lambda each: len(bare(each[1].edits[0].new)))
            drafts.append(_sitewide(found, [(page, shortest)] if not is_a_version else found))
    return drafts


def fold_renumbering(edited: list[EditedPage], came_or_went: list[Draft]) -> list[Draft]:
    """A section that is added gives those after it other numbers, in their headings and wherever they are cited."""
    found = [(page, part) for page, part in _reworded(edited) if _is_renumbered(part)]
    headed = [
        (page, part) for page, part in found if part.region is Region.TITLE or part.added[0] in page.changed_headings
    ]
    renumbered = {pair for _, part in headed for pair in _numbers(part, _OF_A_SECTION)}
    found = [(page, part) for page, part in found if renumbered.issuperset(_numbers(part, _CITED))]
    if cause := next((each for each in came_or_went if _OF_A_SECTION.match(each.name)), None):
        for page, part in found:
            part.story = cause
            if part.region is Region.TITLE:
                cause.show(page.url, part.edits[0])
        return []
    if _spread(found) < _MANY:
        return []
    draft = _sitewide(found, found)
    draft.summary = "sections have other numbers"
    return [draft]


def _reworded(edited: list[EditedPage]) -> _Found:
    return [(page, part) for page in edited for part in page.open_parts if part.swapped]


def _spread(found: _Found) -> int:
    return len({page for page, _ in found})


def _has_a_price(found: _Found) -> bool:
    return any(unicodedata.category(each) == "Sc" for _, part in found for each in part.edits[0].new[:2_000])


def _is_renumbered(part: Part) -> bool:
    old, new = (
        _CITED.sub("", TARGET.sub("<", line[:2_000])) + line[2_000:] for line in (part.edits[0].old, part.edits[0].new)
    )
    return old == new and bool(_numbers(part, _CITED))


def _numbers(part: Part, where: re.Pattern[str]) -> list[tuple[str, str]]:
    old, new = (where.findall(line[:2_000]) for line in (part.edits[0].old, part.edits[0].new))
    return [(was, now) for was, now in zip(old, new, strict=False) if was != now]


def _sitewide(found: _Found, shown: _Found) -> Draft:
    first = {bare(part.edits[0].new): replace(part.edits[0], page=page.url) for page, part in reversed(shown)}
    draft = Draft(Kind.SITEWIDE, edits=list(first.values())[::-1])
    for _, part in found:
        part.story = draft
    return draft
