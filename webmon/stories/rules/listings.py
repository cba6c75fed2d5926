"""Claims what an entry does to its listing: it pushes others along, moves a count, and may bring a page into being."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from webmon.content.blocks import TARGET
from webmon.diff.edits import Edit
from webmon.diff.listings import Way
from webmon.stories.claims import Case, Claim
from webmon.stories.paging import first_page, is_a_pager, is_called_a_page, is_later_page
from webmon.stories.parts import MOVES, OPPOSITE, ChangedPage, Part
from webmon.stories.rules.echoes import with_own_edits
from webmon.stories.story import Event, Kind
from webmon.stories.wording import SHORT, bare, has_money, length, terms

_LEAST_SHIFTED, _MOST_IN_A_TOTAL = 20, 3  # words
_MOST_AT_THE_SIDE = 24  # entries, old and new
_WHOLE = re.compile(r"(?<!\w)(?<!\d[.,:/])(0|[1-9]\d{0,5})(?!\w|[.,:/]\d)")
_ENDING = re.compile(r"^( \w{3})\w*")
_LINK = re.compile(rf"([^<>]*)({TARGET.pattern})")


def listings_that_came_or_went(case: Case) -> Iterator[Claim]:
    """A tag's page, or a listing's last page, that is there for the sake of one entry."""
    subjects = case.subjects()
    listings = [
        page for page in subjects if page.entries and all(case.pages.is_page(each.target) for each in page.entries)
    ]
    edited = with_own_edits(case) if listings else {}
    filed = {family: page.event for page in case.edited for part in page.parts for family in part.filed_under}
    posts = {(page.key, page.is_new): page for page in subjects if not is_later_page(page.key) or not page.entries}
    any_post = {page.is_new: page.event for page in sorted(posts.values(), key=lambda page: bool(page.entries))[::-1]}
    for page in listings:
        targets, is_later = [part.target for part in page.entries], is_later_page(page.key)
        listed = filter(None, (posts.get((target, page.is_new)) for target in targets))
        # A very short post with a list of related ones passes for a listing, and its tag's page lists it.
        causes: list[Event | None] = [each.event for each in listed if is_later or not each.entries]
        if is_later:
            causes = [filed.get(page.family), *causes, any_post.get(page.is_new)]
        if len(targets) == 1 and (post := edited.get(targets[0])):  # with words of its own, it may be a short page
            is_linked = page.key in case.pages.source(post.key, not page.is_new).keys(post.origin)
            is_bare = all(length(part.lines) <= length([page.event.name]) for part in page.parts if not part.entry)
            causes += [post.event] if is_linked or is_bare else []
        if cause := next(filter(None, causes), None):
            yield from (Claim(part, cause) for part in page.parts)


def _turnover(case: Case) -> dict[tuple[str, Way], list[Part]]:
    """By listing: the entries that joined it or left it, other than by passing between its pages. Echoes come first."""
    found = defaultdict(list)
    for page in (*case.edited, *case.comings.values()):
        for part in page.entries:
            is_its_own = page.key in case.comings and case.is_open(part)
            is_minor = not (case.is_open(part) or case.echoed(part))
            if part.is_content and part.way in OPPOSITE and not (part.has_shifted or is_its_own or is_minor):
                found[page.family, part.way].append(part)
    return {name: sorted(parts, key=case.is_open) for name, parts in found.items()}


def pagers(case: Case) -> Iterator[Claim]:
    """The links to a listing's other pages, as it grows or shrinks."""
    turnover = _turnover(case)
    for page, part in case.each_open_part() if turnover else ():
        causes = [each for way in OPPOSITE for each in turnover.get((page.family, way), ())[:1]]
        if causes and all(is_a_pager(line, page.origin, page.family) for line in part.lines):
            yield Claim(part, min(causes, key=case.is_open))


def counts(case: Case) -> Iterator[Claim]:
    """Such as "Pears (18)" or "45 results", which moved by no more than their listing, or the site, gained or lost."""
    turnover, subjects = _turnover(case), case.subjects()
    comings = {way: [page.event for page in subjects if page.is_new == (way is Way.JOINED)] for way in OPPOSITE}
    for page, part in case.each_open_leaf() if turnover or subjects else ():
        is_short = part.way in (Way.TEXT, Way.CHANGED) and length(part.added) <= 2 * SHORT
        if not (is_short and (figures := _figures(part.edits[0]))):
            continue
        was, now, is_bracketed = figures[-1]
        way, most = Way.JOINED if now > was else Way.LEFT, max(abs(each[1] - each[0]) for each in figures)
        listed = turnover.get((first_page(part.target) if part.entry else page.family, way), [])
        is_a_total = not part.is_content and length(part.added) <= _MOST_IN_A_TOTAL and 4 * now > case.pages.count
        is_its_size = listed and (
            part.entry or is_bracketed or (part.is_in_the_main and _may_be_its_size(page, listed[0], was, now))
        )
        if is_its_size and most <= max(len(listed), len(comings[way])):
            yield Claim(part, listed[0])
        elif most <= len(comings[way]) and (is_bracketed if part.entry else is_a_total):
            yield Claim(part, comings[way][0])


def _may_be_its_size(page: ChangedPage, entry: Part, was: int, now: int) -> bool:
    """Of a listing that has other pages, only so much is known."""
    if page.is_paged or entry.listing in page.indexes:
        return 2 * max(was, now) > page.listed_pages
    return was + now == entry.list_size or max(was, now) == page.listed_pages


def _figures(edit: Edit) -> list[tuple[int, int, bool]]:
    """Each number as it was and is, and whether it stands in brackets. Empty if more changed than they and their plurals."""
    old, new = (_WHOLE.split(bare(line)) for line in (edit.old, edit.new))
    if not edit.swaps or len(old) != len(new) or has_money(edit.new):
        return []
    figures = []
    for at in range(1, len(new), 2):
        if old[at] != new[at]:
            figures.append((int(old[at]), int(new[at]), new[at - 1].rstrip().endswith(("(", "[", "（"))))
        if "1" in (old[at], new[at]):
            old[at + 1], new[at + 1] = (_ENDING.sub(r"\1", side[at + 1]) for side in (old, new))
    return figures if old[::2] == new[::2] else []


def pushed_entries(case: Case) -> Iterator[Claim]:
    """Those that another pushes along a listing, off its end, or onto its next page."""
    listings: dict[tuple[str, str], list[Part]] = defaultdict(list)
    echoes: dict[str, list[Part]] = defaultdict(list)  # by family
    for page in (*case.edited, *case.comings.values()):
        for part in page.entries:
            family = page.family if part.is_in_the_main else page.url
            listings[family, part.listing].append(part)
            echoes[family] += [part] if (event := case.echoed(part)) and event.kind is not Kind.SITEWIDE else []
    for (family, listing), listed in listings.items():
        moves = [part for part in listed if part.way in MOVES and part.listing]
        has_shifts = any(part.has_shifted for part in moves)
        causes = [part for part in echoes[family] if part.listing == listing]
        is_recast = has_shifts or any(part.way is Way.SORTED and part.is_in_the_main for part in moves)
        causes = causes or [part for part in echoes[family] if not part.listing or (is_recast and part.way in OPPOSITE)]
        if has_shifts and not causes:  # an entry that joins or leaves is news on its page, and pushes the later ones
            own = sorted(filter(case.is_open, moves), key=lambda part: _nearest_first(case.page_of[part], part))
            causes = [part for part in own if not (part.has_shifted or part.way is Way.SORTED)] or own
            causes = [part for part in causes if case.page_of[part] is case.page_of[causes[0]]]
            moves = (
                [
                    part
                    for part in moves
                    if case.page_of[part] is not case.page_of[causes[0]] or (part.has_shifted and part not in causes)
                ]
                if causes
                else []
            )
        if causes:
            yield from (Claim(part, causes[0]) for part in _pushed(case, moves, len({each.entry for each in causes})))


def _nearest_first(page: ChangedPage, part: Part) -> tuple[bool, int, str]:
    return part.at_edge and is_later_page(page.key), len(page.url), page.url


def _pushed(case: Case, moves: list[Part], causes: int) -> Iterator[Part]:
    """On each page, as many may leave as have joined for a known reason, and the reverse."""
    by_page: dict[ChangedPage, list[Part]] = defaultdict(list)
    for part in moves:
        by_page[case.page_of[part]].append(part)
    for page, parts in by_page.items():
        sorted_anew = [part for part in parts if case.is_open(part) and (part.has_shifted or part.way is Way.SORTED)]
        explained = Counter(part.way for part in (*sorted_anew, *filter(case.echoed, parts)))
        yield from sorted_anew
        for way, opposite in OPPOSITE.items():
            room = explained[opposite] - explained[way]
            if page.is_paged and is_later_page(page.key) and parts[0].is_content:
                room = max(room, causes - explained[way])  # the page before it may not be watched
            loose = [
                part for part in parts if part.way is way and case.is_open(part) and _may_be_pushed(case, page, part)
            ]
            yield from sorted(loose, key=lambda part: not part.at_edge)[: max(0, room)]


def _may_be_pushed(case: Case, page: ChangedPage, part: Part) -> bool:
    """From the end of a list, or from anywhere in a short one at the side, such as that of related posts."""
    is_at_the_side = not part.is_content or 2 * page.listed_words[part.listing] < page.own_words
    is_placed = part.at_edge or (is_at_the_side and not part.is_in_a_menu and part.list_size <= _MOST_AT_THE_SIDE)
    return is_placed and not (part.has_shifted or any(map(case.pages.source(part.target).is_misquoted_by, part.added)))


def shifted_text(case: Case) -> Iterator[Claim]:
    """For entries with no link: lines that left one page of a listing and joined the next."""
    families: dict[str, list[ChangedPage]] = defaultdict(list)
    for page in sorted(case.edited, key=lambda page: len(page.url)):
        families[page.family].append(page)
    for family in (each for each in families.values() if len(each) > 1 and is_later_page(each[-1].key)):
        lines = [
            part for page in family for part in case.open_parts(page) if part.way is not Way.SORTED and part.is_content
        ]
        # Numbered products may trade a price or a stock line, so a line that replaces another needs a page's word.
        is_listing = is_called_a_page(family[-1].key)
        whole = [part for part in lines if is_listing or not (part.edits[0].is_pair and length(part.added) <= SHORT)]
        shifted = _shifted(case, [part for part in whole if not part.edits[0].moved])
        causes = [part for page in family for part in page.parts if part.is_content and case.echoed(part)]
        causes += (part for part in lines if part not in shifted)
        is_enough = length(line for part in shifted for line in part.added) >= _LEAST_SHIFTED
        if causes and is_enough and not all(part.entry for part in shifted):
            yield from (Claim(part, causes[0]) for part in shifted)


def _shifted(case: Case, parts: list[Part]) -> dict[Part, None]:
    """Those whose every line came from, or went to, another page."""
    lines = [
        (case.page_of[part], came, line)
        for part in parts
        for came in (True, False)
        for line in (part.added if came else part.removed)
    ]
    here, anywhere = Counter(lines), Counter(each[1:] for each in lines)
    return {
        part: None
        for part in parts
        if all(
            anywhere[came, line] > here[case.page_of[part], came, line]
            for came, side in ((False, part.added), (True, part.removed))
            for line in side
        )
    }


def refilled_columns(case: Case) -> Iterator[Claim]:
    """An index fills its columns anew around an entry that comes or goes."""
    names = {terms(page.event.name) for page in case.subjects()}
    for page in case.edited:
        content = [part for part in page.parts if part.is_content]
        cause = next(
            (part for part in page.leaves if part.is_content and part.way in MOVES and case.echoed(part)), None
        )
        if cause and any("> | " in line for part in content for line in part.lines):
            came, went = (
                _links(line for part in content for line in getattr(part, side)) for side in ("added", "removed")
            )
            for part in filter(case.is_open, content):
                others = _links(part.lines) - (came & went)
                if all(line.endswith(">") for line in part.lines) and all(words in names for words, _ in others):
                    yield Claim(part, cause)


def _links(lines: Iterable[str]) -> set[tuple[tuple[str, ...], str]]:
    """Each with the words before it."""
    return {(terms(words), target) for line in lines for words, target in _LINK.findall(line[:2_000])}
