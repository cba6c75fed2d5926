"""Claims the edits that repeat another page's story: its teaser, its link, and the labels and dates beside those."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from urllib.parse import parse_qsl, unquote

from webmon.content.blocks import TARGET, Region
from webmon.content.urls import link_key, page_key
from webmon.detect.page_values import value_name
from webmon.diff.edits import Edit
from webmon.diff.listings import Way
from webmon.diff.words import has_digit, skeleton
from webmon.stories.claims import Case, Claim
from webmon.stories.parts import MOVES, OPPOSITE, ChangedPage, Part
from webmon.stories.story import Event, Kind
from webmon.stories.wording import SHORT, Source, bare, has_money, length, linked_pages, shows, terms, unmarked

_MOST_LABEL = 2  # words, such as "Next post", that need no source
_LEAST_IN_A_ROW = 4  # links
_MOST_BY_A_LINK = 6  # words
_LETTERS = re.compile(r"[^\W\d](?:[ |·]+[^\W\d])*")


def quotable(case: Case) -> set[str]:
    """The changed pages whose edits an entry may be repeating, by `page_key`."""
    return {
        page.key
        for page in case.edited
        if not page.is_a_listing or any(part.way is Way.TEXT and part.is_content for part in case.open_parts(page))
    }


def with_own_edits(case: Case) -> dict[str, ChangedPage]:
    """By `page_key`: the pages that moved, or have an edit that is their own or is copied from another page."""
    changed = quotable(case)

    def is_own(part: Part) -> bool:
        original = claim.goes_with if (claim := case.claim_on(part)) else None
        return part.is_own_text(changed) and (
            case.is_open(part) or (isinstance(original, Part) and original.key == part.key)
        )

    return {page.key: page for page in case.edited if page.event.kind is Kind.MOVED or any(map(is_own, page.parts))}


def links_to_moved_pages(case: Case) -> Iterator[Claim]:
    moved = {page.key: page.event for page in case.edited if page.event.kind is Kind.MOVED}
    for page in case.edited if moved else ():
        for part in (*page.parts, *page.leaves):
            edit = part.edits[0]
            old, new = (TARGET.findall(line) for line in (edit.old, edit.new))
            if edit.swaps and len(part.edits) == 1 and len(old) == len(new) and bare(edit.old) == bare(edit.new):
                pairs = (pair for pair in zip(old, new, strict=True) if pair[0] != pair[1])
                keys = [[link_key(page.origin, each[1:-1]) for each in pair] for pair in pairs]
                if keys and all(was != now == case.moves.now(was) for was, now in keys):
                    yield Claim(part, moved[keys[0][1].partition("#")[0]])


def links_to_new_and_gone_pages(case: Case) -> Iterator[Claim]:
    """A page that now redirects counts as gone."""
    comings = {key: page for key, page in case.comings.items() if not page.event.why}
    comings |= {page.key: page for page in case.edited if page.event.forward}
    for page, part in case.each_open_leaf() if comings else ():
        came = bool(part.added)
        if part.way is Way.CHANGED and part.target in comings and _is_named_anew(part, comings[part.target]):
            yield Claim(part, comings[part.target].event)
        elif not part.filed_under:
            keys = [part.target] if part.way in OPPOSITE else linked_pages(part.line, page.origin)
            key = next((key for key in keys if key in comings and comings[key].is_new == came), None)
            if key and _repeats(page, part, case.pages.source(key, not came)):
                yield Claim(part, comings[key].event)


def _repeats(page: ChangedPage, part: Part, source: Source) -> bool:
    """A teaser that differs from its page is an edit of its own. So is "This is withdrawn; see the new rules"."""
    if any(source.is_misquoted_by(line) and not source.covers(line, page.labels) for line in part.added if part.entry):
        return False
    is_in_a_list = part.list_size > 2 and not part.listing.startswith("line")
    if not (part.line and part.is_content) or part.way is Way.CHANGED or is_in_a_list:
        return True
    own = [term for term in terms(part.line) if not (term in source.terms or term in page.labels or has_digit(term))]
    return len(own) <= _MOST_LABEL * part.line.count("<")


def _is_named_anew(part: Part, coming: ChangedPage) -> bool:
    """A wiki's link shows a page's title for as long as there is such a page."""
    edit = part.edits[0]
    named, unnamed = (edit.new, edit.old) if coming.is_new else (edit.old, edit.new)
    return unmarked(named) == coming.event.name and 0 < length([unnamed]) <= SHORT and not has_money(unnamed)


def new_titles(case: Case) -> Iterator[Claim]:
    """A link that gives its page's title follows it in any sentence, and so does the name of its picture."""
    retitled = {page.key: page for page in case.edited if page.old_name != page.event.name}
    for page, whole in case.each_open_part() if retitled else ():
        for part in (whole, *whole.links):
            source = retitled.get(part.target) or retitled.get(_above(page.key, retitled), page)
            old, new = bare(part.edits[0].old), bare(part.edits[0].new)
            is_renamed = len(part.edits) == 1 and old != new == old.replace(source.old_name, source.event.name)
            if is_renamed and source is not page:
                yield Claim(part, source.event)


def _above(key: str, known: Container[str]) -> str:
    """The nearest of these whose address the page's begins with, as that of a product's reviews does."""
    return next(
        (key[:at] for at in range(len(key) - 1, 0, -1) if key[at] == "/" and key[:at] in known and "/" in key[:at]), ""
    )


def entries_of_edited_pages(case: Case) -> Iterator[Claim]:
    sources = with_own_edits(case)
    changed = {key: _changed_terms(edit for part in page.parts for edit in part.edits) for key, page in sources.items()}

    def texts(key: str) -> tuple[Source, Source]:
        return case.pages.source(case.moves.before(key), True), case.pages.source(key)

    def follows(page: ChangedPage, edit: Edit, key: str) -> bool:
        """It said what that page said, and says what it says."""
        old, new = texts(key)
        is_its_edit = not changed[key].isdisjoint(_changed_terms([edit]))
        return is_its_edit and old.covers(edit.old, page.labels) and new.covers(edit.new, page.labels)

    for page in case.edited if sources else ():
        parts = [part for part in case.open_leaves(page) if sources.get(part.target, page) is not page]
        pushed = {part.listing for part in page.entries if part.way in OPPOSITE and case.echoed(part)}
        following = {
            part.entry for part in parts if part.way is Way.CHANGED and follows(page, part.edits[0], part.target)
        }
        for part in parts:
            (old, new), edit, event = texts(part.target), part.edits[0], sources[part.target].event
            if part.way in MOVES:
                is_pushed = part.listing in pushed and (part.at_edge or part.has_shifted)
                is_an_echo = not is_pushed and (part.has_shifted or _repeats(page, part, new if part.added else old))
            else:
                is_cut_anew = length(part.lines) > SHORT and all(
                    each.covers(line, page.labels) for each in (old, new) for line in part.lines
                )
                is_an_echo = follows(page, edit, part.target) or (is_cut_anew and part.entry in following)
                is_an_echo = is_an_echo or unmarked(part.line) == event.name or _is_a_tally(edit)
            if is_an_echo:
                yield Claim(part, event)
        for part in case.open_parts(page):  # such as the date above a link
            edit = part.edits[0]
            for key in (key for key in part.beside if sources.get(key, page) is not page):
                if length([edit.new]) > 2 and not has_money(edit.new) and follows(page, edit, key):
                    yield Claim(part, sources[key].event)


def _changed_terms(edits: Iterable[Edit]) -> set[str]:
    sides = [(Counter(terms(edit.old)), Counter(terms(edit.new))) for edit in edits]
    return {term for was, now in sides for term in (was - now) + (now - was)}


def _is_a_tally(edit: Edit) -> bool:
    """A size, a date or a number of comments, which a listing may give and the page itself not."""
    changed = [bare(text) for swap in edit.swaps for text in (swap.old.of(edit.old), swap.new.of(edit.new))]
    is_brief = length([edit.new]) <= 2 * SHORT and not has_money(edit.new)
    return is_brief and bool(changed) and all(has_digit(text) and len(text) <= 8 for text in changed)


def rows_of_logs(case: Case) -> Iterator[Claim]:
    """A row of a wiki's recent changes has many links, and most name its page in some way."""
    edited = {key: page.event for key, page in with_own_edits(case).items()}
    names = {
        name: event for event in edited.values() for url in (event.url, event.old_url) if (name := _last_name(url))
    }
    for page in case.edited:
        rows = [part for part in page.parts if _is_a_row(part, _LEAST_IN_A_ROW)]
        cause = next(filter(None, map(case.echoed, filter(_has_a_time, rows))), None)
        for part in filter(case.is_open, rows):
            if event := _named_by(part.edits[0], page, edited, names):
                yield Claim(part, cause := event)
        for part in case.open_parts(page) if cause else ():  # a log may group its rows anew around the new one
            if _is_a_row(part, 2) and _has_a_time(part):
                yield Claim(part, cause)


def _targets(edit: Edit) -> list[str]:
    return max(([each[1:-1] for each in TARGET.findall(line)] for line in (edit.new, edit.old)), key=len)


def _is_a_row(part: Part, least_links: int) -> bool:
    edit = part.edits[0]
    is_dense = least_links <= len(_targets(edit)) >= length([edit.new or edit.old]) / _MOST_BY_A_LINK
    return len(part.edits) == 1 and part.is_content and is_dense and not has_money(edit.new)


def _has_a_time(part: Part) -> bool:
    return re.search(r"\b\d\d?:\d\d\b", bare(part.lines[-1])) is not None


def _named_by(edit: Edit, page: ChangedPage, edited: dict[str, Event], names: dict[str, Event]) -> Event | None:
    targets = _targets(edit)
    linked = (edited.get(link_key(page.origin, each).partition("#")[0]) for each in targets)
    asked_for = (names.get(value) for each in targets for _, value in parse_qsl(each.partition("?")[2]))
    naming = Counter(event for event in (*linked, *asked_for) if event and event is not page.event)
    return next((event for event, times in naming.most_common(1) if times > 1), None)


def _last_name(url: str) -> str:
    return unquote(re.split("[/=]", url.rstrip("/"))[-1])


def lines_beside_an_echo(case: Case) -> Iterator[Claim]:
    """A label, a date, or the heading of a year, a tag or a letter, which comes or goes with an entry."""
    for page in case.edited:
        for line in (part for part in page.parts if part.links and not part.links[-1].entry):  # what follows its links
            echo, tail = next(filter(case.echoed, line.links), None), line.links[-1]
            named = {term for link in line.links[:-1] for term in terms(link.lead)}
            own = set(terms(tail.edits[0].old)).symmetric_difference(terms(tail.edits[0].new)) - named
            if echo and len(own) <= line.is_whole:
                yield Claim(tail, echo)
        for came in (True, False):
            lines = [
                part
                for part in case.open_parts(page)
                if part.line and bool(part.added) == came and part.way is Way.TEXT
            ]
            echoes = {at: part for part in page.leaves if lines and case.echoed(part) for at in _spots(part, came)}
            for part in (*lines, *reversed(lines)) if echoes else ():
                (at,) = _spots(part, came)
                steps = (1, -1, 2, -2, 3, -3) if part.region is Region.NAVIGATION else (1, -1)
                near = (echoes[at + step] for step in steps if at + step in echoes and at not in echoes)
                if echo := next((each for each in near if _goes_with(case, page, part, each)), None):
                    echoes[at] = echo
                    yield Claim(part, echo)
        letters = (part for part in case.open_parts(page) if "<#" in part.lines[0])  # the bar of an index
        for part in (part for part in letters if all(_LETTERS.fullmatch(bare(line)) for line in part.lines)):
            yield from (Claim(part, each) for each in page.entries if each.is_content and case.echoed(each))


def _spots(part: Part, came: bool) -> list[int]:
    return [edit.new_at if came else edit.old_at for edit in part.edits if bool(edit.new) == came]


def _goes_with(case: Case, page: ChangedPage, part: Part, echo: Part) -> bool:
    """Whether the line has no words of its own."""
    line, event, pages = part.line, case.echoed(echo), case.pages
    if not (event and event.url) or (part.is_content != echo.is_content and part.region is not Region.MAIN):
        return False
    key = echo.target or page_key(event.url)
    source = pages.source(key, not part.added) if echo.is_content else Source([echo.lead])
    strays = [terms(line)[at] for at in source.strays(line, page.labels)]
    is_a_heading, has_a_figure = line in page.changed_headings, any(map(has_digit, strays))
    if part.region is Region.NAVIGATION and not has_a_figure:
        return len(strays) <= _MOST_LABEL or pages.old_template.pages_saying(
            line
        ) > 1 < pages.new_template.pages_saying(line)
    if (skeleton(line) in page.headings and not has_a_figure) or (is_a_heading and _LETTERS.fullmatch(bare(line))):
        return True
    return terms(line) in source.lines or (
        (is_a_heading or has_digit(line) or "<" in line) and source.covers(line, page.labels)
    )


def values_of_entries(case: Case) -> Iterator[Claim]:
    """On a listing, a value may pick the first entry's price, and then goes with that entry."""
    for page in (page for page in case.edited if page.value_changes):
        echoes = [part for part in page.entries if part.is_content and case.echoed(part)]
        for part in case.open_parts(page) if echoes else ():
            _, now = page.value_changes.get(value_name(part.edits[0]), (None, None))
            yield from (Claim(part, echo) for echo in echoes if now and any(shows(now, line) for line in echo.added))


def like_furniture(case: Case) -> Iterator[Claim]:
    """A menu's item for the page itself may have no link, and yet goes the way it does on other pages."""
    echoes = {
        part.key: part for page in case.edited for part in page.parts if not part.is_content and case.echoed(part)
    }
    for _, part in case.each_open_part() if echoes else ():
        if not part.is_content and part.key in echoes:
            yield Claim(part, echoes[part.key])
