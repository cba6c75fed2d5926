"""Takes a run's changed pages through the steps that make stories of them."""

from collections.abc import Mapping
from functools import partial

from webmon.content.urls import page_key
from webmon.detect.pages import Change
from webmon.diff.listings import Way
from webmon.stories import grouping
from webmon.stories.audit import Audit
from webmon.stories.cutting import Cutter
from webmon.stories.drafts import Draft
from webmon.stories.gathering import gather, shape_of
from webmon.stories.headlines import headline_of
from webmon.stories.inputs import Site
from webmon.stories.moves import find_moves
from webmon.stories.new_and_gone import Coming, find_comings, join_listings
from webmon.stories.pages import Pages
from webmon.stories.paging import first_page
from webmon.stories.rules import copies, echoes
from webmon.stories.rules.counts import explain_counts
from webmon.stories.rules.draws import find_draws
from webmon.stories.rules.furniture import Furniture
from webmon.stories.rules.indexes import explain_index
from webmon.stories.rules.logs import explain_log_rows
from webmon.stories.rules.redesign import find_redesign
from webmon.stories.rules.renaming import fold_renaming, fold_renumbering
from webmon.stories.rules.restless import FROM_NOW_ON, History, RestlessPlaces
from webmon.stories.rules.shifts import Shifts
from webmon.stories.rules.tagging import explain_tag_names, find_filings
from webmon.stories.story import Kind, Story, Told
from webmon.stories.weight import WEIGHTY, weight_of
from webmon.stories.wording import terms

_RANKS = {Kind.NEW: 1, Kind.MOVED: 2, Kind.GONE: 3, Kind.EDITED: 4, Kind.SITEWIDE: 4, Kind.REDESIGN: 5}
_MOST_WEIGHED = 200  # edits of one story


def tell(site: Site, restless: History, run_number: int) -> Told:
    places = RestlessPlaces(restless, run_number)
    if not site.changed:
        return Told(_stories(places.come_to_rest()), restless=places.history)
    return _Telling(site, places).tell()


class _Telling:
    def __init__(self, site: Site, places: RestlessPlaces) -> None:
        self._pages, self._places = Pages(site), places
        came_or_went, left, new, shrunk = (list[str]() for _ in range(4))
        retitled, shapes = {}, {}
        for url in sorted(site.changed):
            page = self._pages.change(url)
            if page.change == Change.CHANGED:
                shapes[url] = shape_of(page)
            else:
                came_or_went.append(url)
            if page.old is None:
                new.append(url)
            elif not page.old.forward and (page.new is None or page.new.forward):
                left.append(url)
            elif page.new and page.new.title != page.old.title:
                retitled[url] = page.new.title
                shrunk += [url] if page.new.size < page.old.size else []
        titles = {document.title for url in new if retitled and (document := self._pages.change(url).new)}
        left += sorted({*shrunk, *(url for url in retitled if retitled[url] in titles)})
        self._moves = find_moves(self._pages, new, left)
        new_keys = {page_key(old): page_key(url) for old, url in self._moves.items()}
        self._old_keys, self._moved = {new: old for old, new in new_keys.items()}, partial(_moved, new_keys)
        in_a_move = {*self._moves, *self._moves.values()}
        self._comings = find_comings(self._pages, [url for url in came_or_went if url not in in_a_move])
        cutter = Cutter(self._pages.layouts, self._moved)
        moved = [cutter.moved_page(self._pages, old, url) for old, url in self._moves.items()]
        self._moved_drafts = {page.key: page.draft for page in moved}
        edited, self._restyled = gather(
            self._pages, cutter, {url: shapes[url] for url in shapes if url not in in_a_move}
        )
        self._edited = moved + edited

    def tell(self) -> Told:
        pages, edited = self._pages, self._edited
        for page in edited if self._moves else ():
            echoes.explain_new_addresses(page, self._moved, self._moved_drafts)
        redesign, is_design = find_redesign(pages, edited, self._comings, self._restyled)
        filed = find_filings(edited, self._comings)
        furniture = Furniture(pages, edited)
        join_listings(pages, self._comings, self._with_own_edits(), filed)
        shifts = Shifts(pages, edited, self._comings)
        self._explain_comings(shifts)
        furniture.find_minor()
        find_draws(pages, edited)
        sitewide = self._explain_edits(shifts)
        shifts.explain_by_the_listing_itself()
        copies.explain_same_entries(edited)
        names = {terms(each.draft.name) for each in self._comings.values() if each.is_subject}
        for page in edited:
            echoes.explain_values(page)
            explain_index(page, names)
        self._explain_alike_furniture()
        self._reopen_echoes_of_nothing()
        furniture.find_blocks_kept_elsewhere()
        furniture.find_menu_items()
        told_last = set(furniture.find_restless(self._places))
        sitewide += grouping.fold_sitewide(pages, edited, of_content=False) + grouping.fold_alike(edited)
        drafts = [*(each.draft for each in self._comings.values() if not each.cause), *self._own_stories()]
        drafts += [*sitewide, *filter(None, [redesign]), *grouping.fold_minor(edited)]
        Audit(pages, edited, self._comings, self._moved, self._were).show_what_is_left(is_design)
        for page in edited if told_last else ():
            for part in told_last.intersection(page.parts):
                (part.story or page.draft).cause = FROM_NOW_ON
        drafts += self._places.come_to_rest()
        paired_anew = {page.url: page.paired_anew for page in edited if page.paired_anew is not None}
        return Told(_stories(drafts), paired_anew, self._places.history)

    def _were(self, key: str) -> str:
        return self._old_keys.get(key, key)

    def _explain_comings(self, shifts: Shifts) -> None:
        comings = self._comings | {
            page.key: Coming(page.draft, False, {}) for page in self._edited if page.draft.forward
        }
        by_name = {each.draft.name: (key, each) for key, each in comings.items() if each.is_subject}
        for page in self._edited if comings else ():
            echoes.explain_comings(page, self._pages, comings)
        shifts.pair_up()
        shifts.explain()
        for page in self._edited if comings else ():
            echoes.explain_copied_text(page, self._pages, by_name)
            echoes.explain_labels(page, self._pages)
        self._explain_counts()

    def _explain_edits(self, shifts: Shifts) -> list[Draft]:
        """Gives the edits of own content that are on so many pages as to be the site's."""
        subjects = [each.draft for each in self._comings.values() if each.is_subject]
        sitewide = fold_renumbering(self._edited, subjects) + fold_renaming(self._pages, self._edited)
        echoes.explain_new_titles(self._edited)
        copies.explain_copies(self._pages, self._edited)
        sitewide += grouping.fold_sitewide(self._pages, self._edited, of_content=True)
        sources = self._with_own_edits() | self._moved_drafts
        edits = {page.key: [edit for part in page.parts for edit in part.edits] for page in self._edited}
        explain_log_rows(self._edited, sources)
        for page in self._edited if sources else ():
            echoes.explain_edits(page, self._pages, sources, self._were, edits.__getitem__)
        explain_tag_names(self._edited)
        shifts.explain()
        self._explain_counts()
        return sitewide

    def _with_own_edits(self) -> dict[str, Draft]:
        """By `page_key`: the stories of the pages that other pages' entries may be echoing."""
        changed = echoes.quotable(self._edited)
        return {
            page.key: page.copy_of or page.draft
            for page in self._edited
            if page.copy_of or any(part.is_own_text(changed) for part in page.open_parts)
        }

    def _explain_counts(self) -> None:
        own = [each for each in self._comings.values() if each.is_subject]
        came, went = ([each.draft for each in own if each.is_new == is_new] for is_new in (True, False))
        listing = {
            name: each.draft for key, each in self._comings.items() if each.cause for name in (first_page(key), key)
        }
        for page in self._edited:
            for part in page.leaves:
                if part.story and part.is_content and part.way in (Way.JOINED, Way.LEFT):
                    listing.setdefault(page.key, part.story)
                    listing.setdefault(page.family, part.story)
        for page in self._edited if came or went or listing else ():
            explain_counts(page, came, went, listing.get)

    def _explain_alike_furniture(self) -> None:
        """A menu's item for the page itself may have no link, and yet goes the way it does on other pages."""
        echoed = {
            part.key: part.story for page in self._edited for part in page.parts if part.story and not part.is_content
        }
        for part in (part for page in self._edited for part in page.open_parts if not part.is_content):
            part.story = echoed.get(part.key)

    def _reopen_echoes_of_nothing(self) -> None:
        """A page's edits may all have turned out to be echoes themselves."""
        empty = {
            page.draft
            for page in self._edited
            if page.draft.kind is Kind.EDITED and not any(part.is_content for part in page.open_parts)
        }
        for part in (each for page in self._edited for whole in page.parts for each in (whole, *whole.links)):
            if part.story in empty:
                part.story = None
        for coming in (each for each in self._comings.values() if each.draft in empty):
            coming.cause = None
        for draft in empty:
            draft.left_over.clear()
            draft.also.clear()

    def _own_stories(self) -> list[Draft]:
        for page in self._edited:
            for part in page.leaves:
                if story := part.story:
                    for url in page.urls:
                        story.echo_on(url, part.is_content or not story.url)
            page.fill_draft()
        return [page.draft for page in self._edited if page.draft.edits or page.draft.kind is Kind.MOVED]


def _moved(new_keys: Mapping[str, str], key: str) -> str:
    page, mark, fragment = key.partition("#")
    return new_keys.get(page, page) + mark + fragment


def _stories(drafts: list[Draft]) -> list[Story]:
    def order(draft: Draft) -> tuple[bool, int, float, int, int, str]:
        """A reworded sentence comes first, then pages that came or went, then labels, links and counts."""
        is_an_edit = draft.kind in (Kind.EDITED, Kind.SITEWIDE)
        weight = max(map(weight_of, draft.edits[:_MOST_WEIGHED]), default=0) if is_an_edit else 0
        rank = 0 if weight >= WEIGHTY else _RANKS[draft.kind]
        return bool(draft.why), rank, -weight, -sum(draft.also.values()), draft.depth, draft.url

    return [
        Story(
            draft.kind,
            headline_of(draft),
            draft.url,
            draft.old_url,
            draft.why,
            [*draft.edits, *draft.left_over.values()],
            sorted(draft.also, key=lambda url: (not draft.also[url], url)),
            sum(not in_content for in_content in draft.also.values()),
            draft.name,
            draft.cause,
        )
        for draft in sorted(drafts, key=order)
    ]
