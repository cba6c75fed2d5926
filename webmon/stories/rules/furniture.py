"""Claims as minor what furniture does that no event explains: its menus change, and its blocks come and go."""

import re
from collections.abc import Iterator

from webmon.content.blocks import Block, Region
from webmon.diff.edits import Edit
from webmon.diff.listings import Way
from webmon.stories.claims import Case, Claim
from webmon.stories.context import is_a_block
from webmon.stories.layout import Zone
from webmon.stories.parts import ChangedPage, Part
from webmon.stories.restless import RESTLESS
from webmon.stories.rules.minor import keeps_its_words, leads_to_the_same
from webmon.stories.wording import bare, has_a_new_figure, length, terms

MENU_ITEM = "It is an item of a menu."
ORDER = "Only the order of links changed, outside the page's own content."
ELSEWHERE = "Other pages show this block, and did so before."

_MOST_IN_A_STATE = 6  # words


def _unpicked(case: Case) -> list[ChangedPage]:
    return [page for page in case.edited if not page.is_picked]


def order_of_links(case: Case) -> Iterator[Claim]:
    for part in (part for page in _unpicked(case) for part in case.open_parts(page) if part.is_furniture):
        is_sorted = all(
            edit.moved and not edit.swaps and (part.way is Way.SORTED or edit.new.endswith(">")) for edit in part.edits
        )
        if is_sorted and not part.is_under_another_heading:
            yield Claim(part, why=ORDER)


def blocks_kept_elsewhere(case: Case) -> Iterator[Claim]:
    templates = case.pages.old_template, case.pages.new_template
    for page in case.edited:
        whole = (part for part in _open_furniture(case, page) if part.is_whole)
        kept = [part for part in whole if all(each.pages_with(line) for each in templates for line in part.lines)]
        yield from (Claim(part, why=ELSEWHERE) for part in (kept if is_a_block(kept) else ()))


def menu_items(case: Case) -> Iterator[Claim]:
    """A menu's item for the page itself may have no link, and yet is one on the other pages."""
    items = [part for page in _unpicked(case) for part in _items(case.open_leaves(page))]
    keys = {part.key for part in items}
    alike = (
        part for page in _unpicked(case) for part in case.open_parts(page) if not part.is_content and part.key in keys
    )
    return (
        Claim(part, why=MENU_ITEM) for part in (*items, *(part for part in alike if "<" not in "".join(part.lines)))
    )


def _items(parts: list[Part]) -> list[Part]:
    """Those of a page's parts that are a link alone in a menu. One that keeps its label and leads elsewhere is none."""
    items = [part for part in parts if part.is_menu_item and not part.is_content and not _is_reworded(part)]
    came, went = ({label for part in items for label in _labels(side(part))} for side in (_added, _removed))
    return [
        part
        for part in items
        if (came & went).isdisjoint(_labels(_added(part) + _removed(part))) or _is_the_same_link(part, items)
    ]


def _is_reworded(part: Part) -> bool:
    """A link may be renamed. A new figure in it, new words in a line with no link, or a move under another heading is more."""
    unlinked = (edit for edit in part.edits if not part.is_a_link and "<" not in edit.new)
    is_moved = part.is_under_another_heading and not part.is_in_a_menu
    return (
        is_moved
        or any(map(has_a_new_figure, part.edits))
        or any(edit.swaps and bare(edit.old) != edit.new for edit in unlinked)
    )


def _labels(lines: list[str]) -> set[str]:
    """An icon's is empty."""
    return set(filter(terms, map(bare, lines))) or {"" for _ in lines}


def _added(part: Part) -> list[str]:
    return [edit.new for edit in part.edits if edit.new and (edit.swaps or not edit.moved)]


def _removed(part: Part) -> list[str]:
    return [edit.old for edit in part.edits if edit.old and (edit.swaps or not edit.moved)]


def _is_the_same_link(part: Part, items: list[Part]) -> bool:
    """As where it passed to another menu, or where the site has given its subject a page of its own."""

    def stands_among(line: str, others: list[str]) -> bool:
        alike = [other for other in others if bare(other) == bare(line) and "<" in line and "<" in other]
        return not alike or any(
            leads_to_the_same(Edit(other, line)) or _is_spelt_out(line if line in came else other) for other in alike
        )

    came, went = ([line for each in items[:200] for line in side(each)] for side in (_added, _removed))
    return all(stands_among(line, went) for line in _added(part)) and all(
        stands_among(line, came) for line in _removed(part)
    )


def _is_spelt_out(line: str) -> bool:
    """Whether a link leads to a page of the site whose whole address is in its label, as "Careers" to /careers."""
    paths = Block(line).links
    return (
        len(paths) == 1
        and paths[0].startswith("/")
        and set() < set(re.findall(r"[^\W_]+", paths[0].casefold())) <= set(terms(line))
    )


def restless_places(case: Case) -> Iterator[Claim]:
    return (Claim(part, why=RESTLESS) for scope, part in unsteady(case) if case.places.is_restless(scope, part.edits))


def wordings_at_random(case: Case) -> Iterator[Claim]:
    return (Claim(part, why=RESTLESS) for scope, part in flickering(case) if case.places.is_restless(scope, part.edits))


def flickering(case: Case) -> Iterator[tuple[str, Part]]:
    """The parts that asking again has taken back in earlier runs."""
    parts = (
        (page, part) for page in _unpicked(case) for part in case.open_parts(page) if part.region is not Region.FIELD
    )
    return ((scope, part) for page, part in parts if (scope := case.places.random_scope(page.url, part.edits)))


def unsteady(case: Case) -> Iterator[tuple[str, Part]]:
    """The parts that would be restless if they kept changing, each with its page unless it is furniture."""
    for page in _unpicked(case):
        furniture, parts = set(_open_furniture(case, page)), case.open_parts(page)
        if any(part.zone is Zone.OWN and part.changed_terms for part in parts):  # its stamps go with its own story
            parts = [part for part in parts if part.zone is Zone.OWN or case.spread[part.key] > 1 or part.is_whole]
        passing = {bare(line) for part in parts for line in part.added} & {
            bare(line) for part in parts for line in part.removed
        }
        for part in parts:
            keeps_words = (
                keeps_its_words(edit) if edit.is_pair else bare(edit.old or edit.new) in passing for edit in part.edits
            )
            if part in furniture or (part.region is not Region.FIELD and all(keeps_words)):
                yield "" if part in furniture else page.url, part


def _open_furniture(case: Case, page: ChangedPage) -> list[Part]:
    """A few words on a few pages, such as "Sold out" in a box beside a product, are the page's own."""
    parts = [part for part in case.open_parts(page) if part.is_furniture or _is_an_add_on(part)]
    may_be_a_state = length(line for part in parts for line in part.added or part.removed) <= _MOST_IN_A_STATE and all(
        part.region not in (Region.HEADER, Region.FOOTER)
        and not part.entry
        and 2 * case.spread[part.key] <= case.pages.count
        for part in parts
    )
    return [] if may_be_a_state else parts


def _is_an_add_on(part: Part) -> bool:
    """A whole block that a script, or one of several servers, puts beside a single page's content."""
    is_outside = part.is_past_furniture or part.is_beside_a_text or (part.region is Region.ASIDE and bool(part.entry))
    return part.zone is not Zone.OWN and part.is_whole and is_outside
