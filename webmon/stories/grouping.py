"""Makes stories of the parts that are no echo: one for a page, one for an edit on many, one for each minor reason."""

from collections import Counter, defaultdict
from dataclasses import replace

from webmon.content.blocks import Region
from webmon.diff.edits import Edit
from webmon.diff.listings import Way
from webmon.diff.words import has_digit, skeleton
from webmon.stories.drafts import Draft
from webmon.stories.pages import EditedPage, Pages
from webmon.stories.parts import Part
from webmon.stories.story import Kind
from webmon.stories.wording import bare, has_money, terms

_MANY = 5  # pages on which the same edit of their own content is the site's

_Found = list[tuple[EditedPage, Part]]


def fold_sitewide(pages: Pages, edited: list[EditedPage], of_content: bool) -> list[Draft]:
    """Edits that hit much the same pages are one story."""
    by_key: dict[tuple[str, ...], _Found] = defaultdict(list)
    labels = Counter(
        each for page in edited for each in {part.swapped for part in page.open_parts if not part.is_content}
    )
    for page in edited:
        for part in page.open_parts:
            if part.way is Way.TEXT or not (of_content and part.is_content):
                # A menu's label, such as "Next", stands beside other words on each page.
                is_a_label = (
                    not part.is_content
                    and part.swapped
                    and labels[part.swapped] >= _MANY
                    and not has_digit("".join(part.swapped))
                )
                by_key[part.swapped if is_a_label else part.key].append((page, part))
    shared = [({url for page, _ in found for url in page.urls}, found) for found in by_key.values()]
    drafts: list[tuple[set[str], Draft]] = []
    for urls, found in sorted(shared, key=lambda each: -len(each[0])):
        if not _is_sitewide(pages, urls, found) or (of_content and not all(part.is_content for _, part in found)):
            continue
        draft = next((each for hit, each in drafts if 2 * len(hit & urls) >= len(hit | urls)), None)
        if draft is None:
            drafts.append((urls, draft := Draft(Kind.SITEWIDE)))
        draft.edits += _distinct(found if of_content or not found[0][1].is_in_a_menu else found[:1])
        for _, each in found:
            each.story = draft
    for page in () if of_content else edited:
        _take_neighbours(pages, page, {draft for _, draft in drafts})
    return [draft for _, draft in drafts]


def _distinct(found: _Found) -> list[Edit]:
    """The same words may have changed in another line on each page."""
    distinct: dict[tuple[str, str], Edit] = {}
    for page, part in found:
        for edit in part.edits:
            distinct.setdefault((edit.old, edit.new), replace(edit, page=page.url))
    return list(distinct.values())


def fold_alike(edited: list[EditedPage]) -> list[Draft]:
    """Figures that changed in the same line of many pages, as counts of comments do, are one story that lists them."""
    by_line: dict[str, _Found] = defaultdict(list)
    for page in (page for page in edited if page.draft.kind is Kind.EDITED and not page.value_changes):
        for part in (part for part in page.open_parts if len(part.edits) == 1 and part.swapped):
            old, new = (skeleton(bare(line)) for line in (part.edits[0].old, part.edits[0].new))
            if old == new and terms(new) and not (has_money(part.edits[0].new) or page.draft.also):
                by_line[new].append((page, part))
    drafts = []
    for found in (found for found in by_line.values() if len({page for page, _ in found}) >= _MANY):
        drafts.append(draft := Draft(Kind.SITEWIDE))
        for page, part in found:
            draft.edits.append(replace(part.edits[0], page=page.url, heading=page.draft.name, before="", after=""))
            part.story = draft
    return drafts


def _take_neighbours(pages: Pages, page: EditedPage, sitewide: set[Draft]) -> None:
    """When a manual's menu changes, each page may get another "previous" and "next"."""
    cause = next((part.story for part in page.parts if part.story in sitewide), None)
    for part in page.open_parts if cause else ():
        leaves = part.links or [part]
        if cause and part.region is Region.NAVIGATION and all(pages.is_page(each.target) for each in leaves):
            part.story = cause
            cause.show(page.url, part.edits[0])


def _is_sitewide(pages: Pages, urls: set[str], found: _Found) -> bool:
    """Six products that sell out are six stories, unless no page says "In stock" any longer."""
    if any(page.twins for page, _ in found) and not found[0][1].is_content:
        return True
    if sum(not part.is_content for _, part in found) > 1:
        return len(urls) > 1
    is_everywhere = len(urls) * 3 >= pages.count or any(page.twins for page, _ in found)
    has_vanished = found[0][1].removed and not any(map(pages.new_template.pages_with, found[0][1].removed))
    return len(urls) >= _MANY and bool(is_everywhere or has_vanished)


def fold_minor(edited: list[EditedPage]) -> list[Draft]:
    by_reason: dict[str, _Found] = defaultdict(list)
    for page in edited:
        for part in page.leaves if page.draft.kind is Kind.EDITED else ():
            if part.why:
                by_reason[part.why].append((page, part))
    return [_minor_story(why, found) for why, found in by_reason.items()]


def _minor_story(why: str, found: _Found) -> Draft:
    urls = list(dict.fromkeys(url for page, _ in found for url in page.urls))
    if len(urls) == 1:
        edits = [edit for _, part in found for edit in part.edits]
        return replace(found[0][0].draft, why=why, edits=edits, beside=0, summary="", subject="", also={}, left_over={})
    return Draft(Kind.SITEWIDE, why=why, edits=_distinct(found), also=dict.fromkeys(urls, True))
