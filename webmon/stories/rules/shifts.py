"""Explains the entries that another pushes along a listing, off its end, or onto its next page."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from webmon.content.urls import origin_of
from webmon.diff.edits import Edit, diff_lines
from webmon.diff.listings import Way
from webmon.stories.drafts import Draft
from webmon.stories.new_and_gone import Coming
from webmon.stories.pages import EditedPage, Pages
from webmon.stories.paging import first_page, is_a_pager, is_called_a_page, is_later_page
from webmon.stories.parts import MOVES, Part
from webmon.stories.rules.echoes import adopt
from webmon.stories.wording import SHORT, length

_OPPOSITE = {Way.JOINED: Way.LEFT, Way.LEFT: Way.JOINED}
_LEAST_SHIFTED = 20  # words
_MOST_AT_THE_SIDE = 24  # entries, old and new


@dataclass(frozen=True)
class _Listed:
    page: EditedPage
    part: Part


class Shifts:
    def __init__(self, pages: Pages, edited: list[EditedPage], comings: dict[str, Coming]) -> None:
        self._pages, self._edited = pages, edited
        self._listings: dict[tuple[str, str], list[_Listed]] = defaultdict(list)
        self._texts: dict[tuple[str, str, Way | None, str], list[str]] = {}  # by family, listing, way and entry
        self._came_or_went: set[tuple[EditedPage, Way | None, str]] = set()
        self._seen: set[tuple[str, ...]] = set()  # the lines of entries that left any page
        self._end_causes: dict[str, Draft] = {}  # by family: the story that gave it a last page, or took one
        for page in edited:
            for part in (part for part in page.leaves if part.entry):
                family = page.family if part.is_content else page.url
                self._listings[family, part.listing].append(_Listed(page, part))
                if part.way in _OPPOSITE and part.is_content:
                    self._texts[family, part.listing, part.way, part.entry] = part.added or part.removed
                    self._came_or_went.add((page, part.way, part.entry))
                    self._seen.add(tuple(part.removed))
        for key, coming in comings.items():
            for entry, lines in coming.entries.items() if coming.cause else ():
                self._texts[first_page(key), "", Way.JOINED if coming.is_new else Way.LEFT, entry] = lines
                self._end_causes[first_page(key)] = coming.draft
                self._check_listed(coming, entry, lines)

    def _check_listed(self, coming: Coming, entry: str, lines: list[str]) -> None:
        """What a listing that came into being says beyond its entries' pages is shown in the story."""
        if coming.is_new and tuple(lines) not in self._seen:
            source = self._pages.source(entry.partition("#")[0])
            labels = {label for page in self._edited for label in page.labels}
            for line in (line for line in lines if not source.covers(line, labels)):
                coming.draft.show(coming.url, Edit("", line))

    def pair_up(self) -> None:
        """An entry that only passed to another page of its listing is sorted anew, with any edit as a part of its own."""
        for (family, listing), listed in self._listings.items():
            for each in listed[:]:
                page, part = each.page, each.part
                places = ((family, each, _OPPOSITE.get(part.way), part.entry) for each in (listing, ""))
                other = next((self._texts[each] for each in places if each in self._texts), None)
                if other is None and part.is_open and (page, _OPPOSITE.get(part.way), part.entry) in self._came_or_went:
                    part.has_shifted = self._is_recast(page, part)
                if other is None or not part.is_open or not (page.is_paged or family in self._end_causes):
                    continue
                part.has_shifted = True
                edits = (
                    self._pages.change(page.url).without_noise(diff_lines(other, part.added))
                    if part.added and other
                    else []
                )
                for edit in edits:
                    placed = replace(edit, new_at=part.edits[0].new_at + edit.new_at, heading=part.lead)
                    page.parts.append(replace(part, way=Way.CHANGED, edits=[placed], has_shifted=False))
                    listed.append(_Listed(page, page.parts[-1]))

    def _is_recast(self, page: EditedPage, part: Part) -> bool:
        """It passed to another list of its page, as a lead post becomes a teaser, and still says what its page says."""
        source = self._pages.source(part.target)
        return part.is_content and all(source.covers(line, page.labels) for line in part.added)

    def explain(self) -> None:
        """For the listings in which some entry is already an echo, or which took an entry from one of those."""
        by_family: dict[str, list[_Listed]] = defaultdict(list)
        for (family, _), listed in self._listings.items():
            by_family[family] += (each for each in listed if each.part.story and not each.part.is_pushed)
        for (family, listing), listed in self._listings.items():
            causes = [each for each in by_family[family] if each.part.listing == listing]
            if not causes and any(self._was_handed_on(each) for each in listed):
                causes = [each for each in by_family[family] if each.part.way in _OPPOSITE]
            if draft := next((each.part.story for each in causes), self._end_causes.get(family)):
                self._push(listed, draft, max(1, len({each.part.entry for each in causes})))
        for page in self._edited:
            self._turn_pages(page)

    def _was_handed_on(self, each: _Listed) -> bool:
        return each.part.has_shifted and (each.page, _OPPOSITE[each.part.way], each.part.entry) in self._came_or_went

    def explain_by_the_listing_itself(self) -> None:
        """An entry that joins or leaves is news on its page, and pushes those on the later pages along."""
        self._shift_text()
        for listed in self._listings.values():
            moves = sorted((each for each in listed if each.part.is_open and each.part.way in MOVES), key=_order)
            causes = [each for each in moves if not (each.part.has_shifted or each.part.way is Way.SORTED)]
            if any(each.part.has_shifted for each in moves):
                first = (causes or moves)[0].page
                others = [each for each in listed if each.page is not first or (causes and each.part.has_shifted)]
                self._push(others, first.draft, sum(each.page is first for each in causes))
        for page in self._edited:
            self._turn_pages(page)

    def _push(self, listed: list[_Listed], draft: Draft, causes: int) -> None:
        moves = [each for each in listed if each.part.way in MOVES]
        for each in moves:
            if each.part.is_open and (each.part.has_shifted or each.part.way is Way.SORTED):
                each.part.story, each.part.is_pushed = draft, True
        by_page: dict[EditedPage, list[Part]] = defaultdict(list)
        for each in moves:
            by_page[each.page].append(each.part)
        for page, parts in by_page.items():
            explained = Counter(part.way for part in parts if part.story)
            for way, opposite in _OPPOSITE.items():
                room = explained[opposite] - explained[way]
                if page.is_paged and is_later_page(page.key) and parts[0].is_content:
                    room = max(room, causes - explained[way])  # the page before it may not be watched
                loose = [part for part in parts if part.is_open and part.way is way and _may_be_pushed(page, part)]
                for part in sorted(loose, key=lambda part: not part.at_edge)[: max(0, room)]:
                    self._push_one(page, part, draft)

    def _push_one(self, page: EditedPage, part: Part, draft: Draft) -> None:
        """Nothing proves that the listing has a fixed length, so the story names an entry of the page's own content."""
        part.story, part.is_pushed = draft, True
        if part.way is Way.JOINED and tuple(part.added) in self._seen:
            return
        if part.way is Way.JOINED:
            adopt(page, part, draft, self._pages.source(part.target))
        if part.is_content:
            draft.show(page.url, Edit("", part.lead) if part.way is Way.JOINED else Edit(part.lead, ""))

    def _turn_pages(self, page: EditedPage) -> None:
        """The links to a listing's other pages, as it grows or shrinks."""
        causes = (part.story for part in page.leaves if part.story and part.is_content and part.entry)
        draft, origin = next(causes, self._end_causes.get(page.family)), origin_of(page.url)
        for part in (part for part in page.parts if draft and part.is_open):
            if all(is_a_pager(line, origin, page.family) for line in (*part.added, *part.removed)):
                part.story, part.is_pushed = draft, True

    def _shift_text(self) -> None:
        """For entries with no link: lines that left one page of a listing and joined the next."""
        families: dict[str, list[EditedPage]] = defaultdict(list)
        for page in self._edited:
            families[page.family].append(page)
        for family in (sorted(each, key=lambda page: len(page.url)) for each in families.values() if len(each) > 1):
            lines = [
                (page, part)
                for page in family
                for part in page.open_parts
                if part.way is not Way.SORTED and part.is_content
            ]
            # Numbered products may trade a price or a stock line, so a line that replaces another needs a page's word.
            is_listing = is_called_a_page(family[-1].key)
            shifted = _shifted(
                (page, part) for page, part in lines if not part.edits[0].moved and (is_listing or not _is_a_swap(part))
            )
            if all(part.entry for part in shifted):
                continue
            causes = [part.story for page in family for part in page.parts if part.story and part.is_content]
            causes += (page.draft for page, part in lines if part not in shifted)
            if (
                causes
                and is_later_page(family[-1].key)
                and length(line for part in shifted for line in part.added) >= _LEAST_SHIFTED
            ):
                for part in shifted:
                    part.story = causes[0]


def _is_a_swap(part: Part) -> bool:
    return part.edits[0].is_pair and length(part.added) <= SHORT


def _order(each: _Listed) -> tuple[bool, int, str]:
    return each.part.at_edge and is_later_page(each.page.key), len(each.page.url), each.page.url


def _may_be_pushed(page: EditedPage, part: Part) -> bool:
    """From the end of a list, or from anywhere in a short one at the side, such as that of related posts."""
    is_at_the_side = not part.is_content or 2 * page.listed_words[part.listing] < page.own_words
    return part.at_edge or (is_at_the_side and not part.is_in_a_menu and part.list_size <= _MOST_AT_THE_SIDE)


def _shifted(lines: Iterable[tuple[EditedPage, Part]]) -> set[Part]:
    """The parts whose every line came from, or went to, another page."""
    listed = list(lines)
    came = {page: Counter[str]() for page, _ in listed}
    went = {page: Counter[str]() for page, _ in listed}
    for page, part in listed:
        came[page].update(part.added)
        went[page].update(part.removed)
    all_came, all_went = sum(came.values(), Counter[str]()), sum(went.values(), Counter[str]())
    return {
        part
        for page, part in listed
        if all(all_went[line] > went[page][line] for line in part.added)
        and all(all_came[line] > came[page][line] for line in part.removed)
    }
