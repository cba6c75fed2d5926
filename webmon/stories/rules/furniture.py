"""Decides what is furniture once all pages are seen, and what of it is minor."""

from collections import Counter
from operator import attrgetter

from webmon.content.blocks import Region
from webmon.diff.edits import Edit
from webmon.stories.layout import Zone
from webmon.stories.pages import EditedPage, Pages
from webmon.stories.parts import Part
from webmon.stories.rules.minor import MENU_ITEM, keeps_its_words, menu_items, why_minor
from webmon.stories.rules.restless import RESTLESS, RestlessPlaces
from webmon.stories.wording import bare, length

ELSEWHERE = "Other pages show this block, and did so before."

_LEAST_LINES, _LEAST_LINKS = 5, 3  # of a block that is furniture even where it changes on one page alone
_MOST_IN_A_STATE = 6  # words


class Furniture:
    """ "In stock" stands on many pages too, so on one page alone a shared line or two is not furniture."""

    def __init__(self, pages: Pages, edited: list[EditedPage]) -> None:
        self._pages, self._edited = pages, edited
        self.spread = Counter[tuple[str, ...]]()  # by key: the pages that have such a part
        votes = Counter[tuple[str, ...]]()
        for page in edited:
            self.spread.update(dict.fromkeys((part.key for part in page.parts), len(page.urls)))
            votes.update({part.key: -1 if part.is_content else len(page.urls) for part in page.parts})
        for part in (part for page in edited for part in page.parts):
            # A page with next to no words of its own cannot show where its content ends. The others can.
            if (
                part.is_content
                and part.region is Region.BODY
                and votes[part.key] >= bool(part.entry)
                and self.spread[part.key] > 1
            ):
                part.zone = Zone.SHARED
        self._with_a_block = {
            page for page in edited if _is_a_block([each for each in page.parts if not each.is_content])
        }

    def holds(self, page: EditedPage, part: Part) -> bool:
        if part.zone is Zone.MARKED or (part.is_beside_a_text and self._is_shared(part)):
            return True
        if part.zone is Zone.OWN:
            return False
        least = max(2, self._pages.count / 2) if part.region is Region.MAIN else 2
        is_block = page in self._with_a_block and part.region is not Region.MAIN
        return is_block or (part.zone is Zone.SHARED and self.spread[part.key] >= least)

    def _is_shared(self, part: Part) -> bool:
        """A link such as "Download as PDF" stands on many pages, and on each leads to a document of its own."""
        if self.spread[part.key] > 1:
            return part.region is not Region.TITLE
        if not _is_whole(part):
            return part.zone is Zone.SHARED and bare(part.edits[0].old) != bare(part.edits[0].new)
        old, new = self._pages.old_template, self._pages.new_template
        return (
            part.zone is Zone.SHARED or min([*map(old.pages_with, part.removed), *map(new.pages_with, part.added)]) > 1
        )

    def find_minor(self) -> None:
        for page in self._edited:
            for part in page.open_parts if not page.is_picked else ():
                part.why = why_minor(part, self.holds(page, part))

    def find_menu_items(self) -> None:
        """A menu's item for the page itself may have no link, and yet is one on the other pages."""
        pages = [page for page in self._edited if not page.is_picked]
        items = [part for page in pages for part in menu_items(page.open_leaves)]
        keys = {part.key for part in items}
        unlinked = (part for page in pages for part in page.open_parts if not part.is_content and part.key in keys)
        for part in (*items, *(part for part in unlinked if "<" not in "".join(part.added + part.removed))):
            part.why = MENU_ITEM

    def find_blocks_kept_elsewhere(self) -> None:
        for page in self._edited:
            elsewhere = [part for part in self._open_furniture(page) if self._stands_elsewhere(part)]
            for part in elsewhere if _is_a_block(elsewhere) else ():
                part.why = ELSEWHERE

    def find_restless(self, places: RestlessPlaces) -> list[Part]:
        """Gives the parts that are news for the last time."""
        found = [
            (page, scope, part) for page in self._edited if not page.is_picked for scope, part in self._unsteady(page)
        ]
        for _, scope, part in found:
            if places.is_restless(scope, part.edits):
                part.why = RESTLESS
        for page, scope, part in found:
            for edit in part.edits:
                places.note(scope, page.url, edit, is_told=part.is_open)
        return [part for _, scope, part in found if part.is_open and places.is_about_to_be(scope, part.edits)]

    def _unsteady(self, page: EditedPage) -> list[tuple[str, Part]]:
        """The parts that would be restless if they kept changing, each with its page unless it is furniture."""
        furniture = set(self._open_furniture(page))
        came, went = (
            {bare(line) for part in page.open_parts for line in lines(part)}
            for lines in (attrgetter("added"), attrgetter("removed"))
        )

        def keeps_words(edit: Edit) -> bool:
            return keeps_its_words(edit) if edit.is_pair else bare(edit.old or edit.new) in came & went

        return [
            ("" if part in furniture else page.url, part)
            for part in page.open_parts
            if part in furniture or (part.region is not Region.FIELD and all(map(keeps_words, part.edits)))
        ]

    def _open_furniture(self, page: EditedPage) -> list[Part]:
        parts = [part for part in page.open_parts if self.holds(page, part) or _is_an_add_on(part)]
        return [] if self._may_be_a_state(parts) else parts

    def _may_be_a_state(self, parts: list[Part]) -> bool:
        """A few words on a few pages, such as "Sold out" in a box beside a product, are the page's own."""
        lines = [line for part in parts for line in part.added or part.removed]
        return length(lines) <= _MOST_IN_A_STATE and all(
            part.region not in (Region.HEADER, Region.FOOTER)
            and not part.entry
            and 2 * self.spread[part.key] <= self._pages.count
            for part in parts
        )

    def _stands_elsewhere(self, part: Part) -> bool:
        old, new = self._pages.old_template, self._pages.new_template
        return _is_whole(part) and all(
            old.pages_with(line) and new.pages_with(line) for line in (*part.added, *part.removed)
        )


def _is_a_block(parts: list[Part]) -> bool:
    lines = [line for part in parts for line in part.added or part.removed]
    return len(lines) >= _LEAST_LINES and sum("<" in line for line in lines) >= max(_LEAST_LINKS, 0.4 * len(lines))


def _is_whole(part: Part) -> bool:
    return not (part.added and part.removed)


def _is_an_add_on(part: Part) -> bool:
    """A whole block that a script, or one of several servers, puts beside a single page's content."""
    is_outside = part.is_past_furniture or part.is_beside_a_text or (part.region is Region.ASIDE and bool(part.entry))
    return part.zone is not Zone.OWN and _is_whole(part) and is_outside
