"""Adds to the parts what only the other pages can show: which are furniture, filings, or entries that have shifted."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from math import inf

from webmon.content.blocks import Region
from webmon.diff.edits import diff_lines
from webmon.diff.listings import Way
from webmon.stories.layout import Zone
from webmon.stories.paging import first_page
from webmon.stories.parts import OPPOSITE, ChangedPage, Part
from webmon.stories.site import Pages
from webmon.stories.wording import bare

_LEAST_LINES, _LEAST_LINKS = 5, 3  # of a block that is furniture even where it changes on one page alone


def in_context(pages: Pages, edited: list[ChangedPage], comings: list[ChangedPage]) -> list[ChangedPage]:
    return _with_shifts(pages, _with_furniture(pages, _with_filings(edited, comings)), comings)


def spread_of(edited: list[ChangedPage]) -> Counter[tuple[str, ...]]:
    """By key: the number of pages that have such a part."""
    spread = Counter[tuple[str, ...]]()
    for page in edited:
        spread.update(dict.fromkeys((part.key for part in page.parts), len(page.urls)))
    return spread


def is_a_block(parts: Iterable[Part]) -> bool:
    lines = [line for part in parts for line in part.added or part.removed]
    return len(lines) >= _LEAST_LINES and sum("<" in line for line in lines) >= max(_LEAST_LINKS, 0.4 * len(lines))


def _with_parts(page: ChangedPage, anew: Callable[[ChangedPage, Part], Part]) -> ChangedPage:
    return replace(page, parts=[anew(page, part) for part in page.parts])


def _with_filings(edited: list[ChangedPage], comings: list[ChangedPage]) -> list[ChangedPage]:
    """When a page is filed under a tag, each gains a link to the other. That on the page is the edit."""
    listed = {  # by listing and page: how long the list is
        (page.family, part.target): inf
        if page.is_a_listing or part.listing in page.indexes
        else part.list_size * (part.zone is Zone.OWN)
        for page in edited
        for part in page.entries
        if part.is_content or part.listing in page.listed_words
    } | {(page.family, part.target): inf for page in comings for part in page.entries}
    spread = Counter(each for page in edited for each in {(part.listing, part.entry) for part in page.entries})

    def filed(page: ChangedPage, part: Part) -> Part:
        listings = tuple(
            first_page(leaf.target)
            for leaf in part.links or [part]
            if leaf.way in OPPOSITE
            and leaf.target != page.key
            and listed.get((first_page(leaf.target), page.key), 0) > leaf.list_size + 1
            and (leaf.zone is Zone.OWN or spread[leaf.listing, leaf.entry] == 1)  # unlike a cloud of tags
        )
        return (
            replace(part, way=Way.TEXT, zone=Zone.OWN, entry="", links=(), filed_under=listings) if listings else part
        )

    return [
        page if page.is_a_listing or page.twins or not page.entries else _with_parts(page, filed) for page in edited
    ]


def _with_furniture(pages: Pages, edited: list[ChangedPage]) -> list[ChangedPage]:
    """ "In stock" stands on many pages too, so on one page alone a shared line or two is not furniture."""
    spread, votes = spread_of(edited), Counter[tuple[str, ...]]()
    for page in edited:
        votes.update({part.key: -1 if part.is_content else len(page.urls) for part in page.parts})

    def zone_of(part: Part) -> Zone:
        """A page with next to no words of its own cannot show where its content ends. The others can."""
        is_outvoted = part.region is Region.BODY and votes[part.key] >= bool(part.entry) and spread[part.key] > 1
        return Zone.SHARED if part.is_content and is_outvoted else part.zone

    with_a_block = {page for page in edited if is_a_block(part for part in page.parts if zone_of(part) > Zone.EDGE)}

    def is_shared(part: Part, zone: Zone) -> bool:
        """A link such as "Download as PDF" stands on many pages, and on each leads to a document of its own."""
        if spread[part.key] > 1:
            return part.region is not Region.TITLE
        if not part.is_whole:
            return zone is Zone.SHARED and bare(part.edits[0].old) != bare(part.edits[0].new)
        template = pages.new_template if part.added else pages.old_template
        return zone is Zone.SHARED or min(map(template.pages_with, part.lines)) > 1

    def placed(page: ChangedPage, part: Part) -> Part:
        zone, is_in_main = zone_of(part), part.region is Region.MAIN
        is_furniture = (
            zone is Zone.MARKED
            or (part.is_beside_a_text and is_shared(part, zone))
            or (zone is not Zone.OWN and page in with_a_block and not is_in_main)
            or (zone is Zone.SHARED and spread[part.key] >= max(2, is_in_main * pages.count / 2))
        )
        if zone is part.zone and not is_furniture:
            return part
        links = tuple(replace(each, zone=zone, is_furniture=is_furniture) for each in part.links)
        return replace(part, zone=zone, is_furniture=is_furniture, links=links)

    return [_with_parts(page, placed) for page in edited]


def _with_shifts(pages: Pages, edited: list[ChangedPage], comings: list[ChangedPage]) -> list[ChangedPage]:
    """An entry may only have passed to another page of its listing. If it was edited too, that is a part of its own."""
    moving = [(page, part) for page in edited for part in page.parts if part.is_in_the_main and part.way in OPPOSITE]
    texts = {(page.family, part.listing, part.way, part.entry): part.lines for page, part in moving}
    texts |= {(page.family, "", part.way, part.entry): part.lines for page in comings for part in page.entries}
    on_the_page = {(page, part.way, part.entry) for page, part in moving}
    lengthened = {page.family for page in comings if page.entries}
    shifted: dict[Part, list[Part]] = {}
    for page, part in moving:
        places = ((page.family, listing, OPPOSITE[part.way], part.entry) for listing in (part.listing, ""))
        other = next((texts[each] for each in places if each in texts), None)
        if other is None and (page, OPPOSITE[part.way], part.entry) in on_the_page:  # as a lead post becomes a teaser
            if all(pages.source(part.target).covers(line, page.labels) for line in part.added):
                shifted[part] = [replace(part, has_shifted=True)]
        elif other and (page.is_paged or page.family in lengthened):
            edits = pages.change(page.url).without_noise(diff_lines(other, part.added)) if part.added else []
            placed = (replace(edit, new_at=part.edits[0].new_at + edit.new_at, heading=part.lead) for edit in edits)
            shifted[part] = [
                replace(part, has_shifted=True),
                *(replace(part, way=Way.CHANGED, edits=[edit]) for edit in placed),
            ]
    return [
        replace(page, parts=[each for part in page.parts for each in shifted.get(part, [part])])
        if page.entries
        else page
        for page in edited
    ]
