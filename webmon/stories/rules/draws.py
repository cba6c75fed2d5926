"""Knows the links that are drawn anew on many pages at once, as related posts are."""

from collections import Counter, defaultdict

from webmon.diff.listings import Way
from webmon.stories.pages import EditedPage, Pages
from webmon.stories.parts import MOVES, Part

DRAWN_ANEW = "Links to pages that did not change were drawn anew, on many pages at once."

_LEAST_PAGES = 3
_MOST_ENTRIES = 30  # old and new


def find_draws(pages: Pages, edited: list[EditedPage]) -> None:
    listed = {part.target for page in edited for part in page.leaves if part.way in MOVES}
    draws: dict[str, list[tuple[EditedPage, list[Part]]]] = defaultdict(list)
    for page in edited:
        by_listing: dict[str, list[Part]] = defaultdict(list)
        for part in (part for part in page.leaves if part.way in MOVES and not part.why):
            by_listing[part.listing].append(part)
        for listing, parts in by_listing.items():
            is_its_subject = page.is_paged or 2 * page.listed_words[listing] >= page.own_words
            is_a_page_of_it = is_its_subject and page.key not in listed and parts[0].is_content
            if not is_a_page_of_it and _is_a_draw(pages, page, parts):
                draws[listing].append((page, parts))
    for alike in draws.values():
        if _is_by_chance(pages, alike):
            for part in (part for _, parts in alike for part in parts if part.is_open):
                part.why = DRAWN_ANEW


def _is_a_draw(pages: Pages, page: EditedPage, parts: list[Part]) -> bool:
    """As many came as went, and each that came says what its page says."""
    ways = Counter(part.way for part in parts)
    host = page.key.partition("/")[0]
    came = [part for part in parts if part.way is Way.JOINED and part.is_open and pages.is_page(part.target)]
    return (
        abs(ways[Way.JOINED] - ways[Way.LEFT]) <= (ways[Way.JOINED] > 0 and ways[Way.LEFT] > 0)
        and all(part.list_size <= _MOST_ENTRIES and part.target.partition("/")[0] == host for part in parts)
        and not any(pages.source(part.target).is_misquoted_by(line) for part in came for line in part.added)
    )


def _is_by_chance(pages: Pages, alike: list[tuple[EditedPage, list[Part]]]) -> bool:
    """The same entry leaving every list is one event. So is a new item in a menu."""
    if sum(len(page.urls) for page, _ in alike) < _LEAST_PAGES:
        return False
    moves = Counter(
        (part.way, part.entry) for _, parts in alike for part in parts if part.is_open and part.way is not Way.SORTED
    )
    ways = Counter(way for way, _ in moves)
    is_varied = min(ways[Way.JOINED], ways[Way.LEFT]) >= _LEAST_PAGES and max(moves.values()) < 0.9 * len(alike)
    if len(alike) >= _LEAST_PAGES and (is_varied or not moves):
        return True
    parts = [part for _, each in alike for part in each]
    is_side_bar = all(not part.is_content and not part.is_in_a_menu for part in parts)
    return is_side_bar and len(moves) >= 4 and all(pages.is_page(part.target) for part in parts)
