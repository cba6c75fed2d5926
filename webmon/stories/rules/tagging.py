"""Knows a page that was filed under a tag or category, or taken out of one. Both pages change, and each links the other."""

from collections import Counter
from math import inf

from webmon.diff.listings import Way
from webmon.stories.drafts import Draft
from webmon.stories.layout import Zone
from webmon.stories.new_and_gone import Coming
from webmon.stories.pages import EditedPage
from webmon.stories.paging import first_page
from webmon.stories.wording import terms


def find_filings(edited: list[EditedPage], comings: dict[str, Coming]) -> dict[str, Draft]:
    """Makes the link to the listing the page's own edit, and gives the page's story by the listing's `first_page`."""
    filed: dict[str, Draft] = {}
    listed = {  # by listing and page: how long the list is
        (page.family, part.target): inf if page.is_a_listing else part.list_size * (part.zone is Zone.OWN)
        for page in edited
        for part in page.leaves
        if (part.is_content or part.listing in page.listed_words) and part.way is not Way.TEXT
    }
    for key, coming in comings.items():
        listed |= {(first_page(key), entry.partition("#")[0]): inf for entry in coming.entries}
    spread = Counter(each for page in edited for each in {(part.listing, part.entry) for part in page.leaves})
    for page in (page for page in edited if not (page.is_a_listing or page.twins)):
        for part in page.open_parts:
            if listings := [
                first_page(leaf.target)
                for leaf in part.links or [part]
                if leaf.way in (Way.JOINED, Way.LEFT)
                and listed.get((first_page(leaf.target), page.key), 0) > leaf.list_size + 1
                and (leaf.zone is Zone.OWN or spread[leaf.listing, leaf.entry] == 1)  # unlike a cloud of tags
            ]:
                part.way, part.zone, part.entry, part.links, part.is_filing = Way.TEXT, Zone.OWN, "", [], True
                filed |= dict.fromkeys(listings, page.draft)
    return filed


def explain_tag_names(edited: list[EditedPage]) -> None:
    """An index of all tags gains the tag's heading along with its entry."""
    names = {
        page.draft: set(terms(part.edits[0].old)).symmetric_difference(terms(part.edits[0].new))
        for page in edited
        for part in page.parts
        if part.is_filing
    }
    for page in edited if names else ():
        for draft in {part.story for part in page.leaves if part.story and part.story in names and part.is_content}:
            for part in page.open_parts:
                if (
                    not (part.added and part.removed)
                    and set(terms(" ".join(part.added + part.removed))) == names[draft]
                ):
                    part.story = draft
