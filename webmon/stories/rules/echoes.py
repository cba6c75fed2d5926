"""Claims the edits that repeat another page's story: its teaser, its link, and the labels and dates beside those."""

import re
from bisect import bisect_left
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
from webmon.stories.layout import Zone
from webmon.stories.parts import MOVES, OPPOSITE, ChangedPage, Part
from webmon.stories.story import Kind
from webmon.stories.wording import (
    SHORT,
    Source,
    bare,
    has_money,
    is_of_a_time,
    length,
    linked_pages,
    shows,
    terms,
    unmarked,
)

_MOST_LABEL = 2  # words, such as "Next post", that need no source
_LEAST_IN_A_ROW = 4  # links
_MOST_BY_A_LINK = 6  # words
_TIME = re.compile(r"\b\d\d?:\d\d\b")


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
    retitled = {page.key: page for page in case.edited if page.old_name != page.new_name}
    for page, whole in case.each_open_part() if retitled else ():
        for part in (whole, *whole.links):
            source = retitled.get(part.target) or retitled.get(_above(page.key, retitled), page)
            old, new = bare(part.edits[0].old), bare(part.edits[0].new)
            is_renamed = len(part.edits) == 1 and old != new == old.replace(source.old_name, source.new_name)
            if is_renamed and source is not page:
                yield Claim(part, source.event)


def _above(key: str, known: Container[str]) -> str:
    """The nearest of these whose address the page's begins with, as that of a product's reviews does."""
    return next(
        (key[:at] for at in range(len(key) - 1, 0, -1) if key[at] == "/" and key[:at] in known and "/" in key[:at]), ""
    )


def rows_of_logs_and_tables(case: Case) -> Iterator[Claim]:
    """A row names its page by most of its links, though they may ask for one version of it, or for its history."""
    listings = {listing for listing, _ in _listed_by_name(case)}
    edited = (
        page
        for page in case.edited
        if page.event.kind is Kind.MOVED or any(part.zone is Zone.OWN for part in page.parts)
    )
    articles = {
        page.key: page for page in (*edited, *case.subjects()) if not (page.is_a_listing or page.key in listings)
    }
    names = {
        name: key
        for key, page in articles.items()
        for url in (page.url, page.event.old_url)
        if (name := _last_name(url))
    }
    for page, part in case.each_open_part() if articles else ():
        if (
            part.is_content
            and not (part.filed_under or part.has_shifted)
            and ((is_a_row := _is_a_row(part)) or page.is_a_listing)
        ):
            targets = [each[1:-1] for line in part.added or part.removed for each in TARGET.findall(line[:2_000])]
            linked = (
                link_key(page.origin, each.partition("?")[0]).partition("#")[0]
                for each in targets
                if is_a_row or "?" in each
            )
            asked_for = (names.get(value, "") for each in targets for _, value in parse_qsl(each.partition("?")[2]))
            naming = Counter(key for key in (*linked, *asked_for) if key in articles and "/" in key and key != page.key)
            for key, times in naming.most_common(1):
                known = case.pages.source(case.moves.before(key), True).terms | case.pages.source(key).terms
                more_links = part.edits[0].new.count("<") - part.edits[0].old.count("<")  # each may have a label
                is_logged = times > 1 and _TIME.search(part.lines[-1])
                if is_logged or part.is_whole or len(_own_words(page, part, known)) <= max(0, more_links):
                    yield Claim(part, articles[key].event)


def _listed_by_name(case: Case) -> set[tuple[str, str]]:
    """Of two edited pages that link to each other, the one whose row gives the other's name is its listing."""
    names = {page.key: page.new_name for page in case.edited}
    rows = ((page, part) for page in case.edited for part in page.entries if part.is_content and _is_a_row(part))
    return {
        (page.key, part.target)
        for page, part in rows
        if part.target != page.key and names.get(part.target, "\0") in part.lead
    }


def entries_of_edited_pages(case: Case) -> Iterator[Claim]:
    sources = with_own_edits(case)
    own_text = {key: [part for part in page.parts if part.is_own_text(sources)] for key, page in sources.items()}
    changed = {key: _changed_terms(edit for part in parts for edit in part.edits) for key, parts in own_text.items()}
    listed = _listed_by_name(case)
    filed = {(key, family) for key, page in sources.items() for part in page.parts for family in part.filed_under}

    def texts(key: str) -> tuple[Source, Source]:
        return case.pages.source(case.moves.before(key), True), case.pages.source(key)

    def follows(page: ChangedPage, part: Part, key: str) -> bool:
        """It said what that page said, and says what it says. It may also be cut elsewhere now."""
        (old, new), edit = texts(key), part.edits[0]
        is_its_edit = not changed[key].isdisjoint(_changed_terms([edit])) or length(part.lines) > 2 * SHORT
        return is_its_edit and old.covers(edit.old, page.labels) and new.covers(edit.new, page.labels)

    for page in case.edited if sources else ():
        pushed = {part.listing for part in page.entries if part.way in OPPOSITE and case.echoed(part)}
        for part in case.open_leaves(page):
            if sources.get(key := part.target, page) is page or (key, page.key) in listed:
                continue
            if part.way in MOVES:
                is_pushed = part.listing in pushed and (part.at_edge or part.has_shifted)
                is_repeated = part.has_shifted or _repeats(page, part, texts(key)[bool(part.added)])
                is_an_echo = (key, page.family) in filed or (is_repeated and not is_pushed)
            else:  # a listing may give a size, a date or a number of comments, which the page itself does not
                is_a_tally = length(part.lines[-1:]) <= 2 * SHORT and not (
                    _own_words(page, part, ()) or has_money(part.lines[-1])
                )
                is_an_echo = is_a_tally or unmarked(part.line) == sources[key].event.name or follows(page, part, key)
            if is_an_echo:
                yield Claim(part, sources[key].event)
        for part in case.open_parts(page):  # such as the date above a link
            for key in (key for key in part.beside if sources.get(key, page) is not page):
                is_its_edit = not changed[key].isdisjoint(_changed_terms(part.edits)) and not sources[key].is_a_listing
                if is_its_edit and length(part.added) > 2 and not has_money(part.added[0]) and follows(page, part, key):
                    yield Claim(part, sources[key].event)


def _changed_terms(edits: Iterable[Edit]) -> set[str]:
    sides = [(Counter(terms(edit.old)), Counter(terms(edit.new))) for edit in edits]
    return {term for was, now in sides for term in (was - now) + (now - was)}


def _own_words(page: ChangedPage, part: Part, known: Container[str]) -> list[str]:
    """Those that changed, less figures, single letters, words for times, and the labels of the page's listings."""
    changed = (term for term in _changed_terms(part.edits) if len(term) > 1 or not term.isascii())
    return [term for term in changed if not (term in known or term in page.labels or is_of_a_time(term))]


def _is_a_row(part: Part) -> bool:
    """Of a table, or of a log, which has a time or many links in each."""
    line = part.lead if part.way in OPPOSITE else part.lines[-1]
    is_dense = _LEAST_IN_A_ROW <= line.count("<") >= length([line]) / _MOST_BY_A_LINK
    return "<" in line and (" | " in line or is_dense or _TIME.match(line) is not None) and not has_money(line)


def _last_name(url: str) -> str:
    return unquote(re.split("[/=]", url.rstrip("/"))[-1])


def lines_that_go_with_an_echo(case: Case) -> Iterator[Claim]:
    """A label, a date, or the heading of a day, a tag or a letter, which has no words of its own."""
    for page in case.edited:
        echoes = sorted((part for part in page.leaves if (event := case.echoed(part)) and event.url), key=_position)
        main, by_entry = (
            [part for part in echoes if part.is_in_the_main],
            {part.entry: part for part in echoes if part.way in MOVES},
        )
        passing = {bare(line) for part in page.leaves for line in part.added} & {
            bare(line) for part in page.leaves for line in part.removed
        }
        for part in case.open_leaves(page) if echoes else ():
            among = main if part.is_in_the_main else echoes
            at = bisect_left(among, _position(part), key=_position)
            for echo in sorted(among[max(0, at - 1) : at + 1], key=lambda each: abs(_position(each) - _position(part))):
                is_regrouped = _is_a_row(echo) and part.is_whole and passing.issuperset(map(bare, part.lines))
                if is_regrouped or (_goes_with if part.is_in_the_main else _is_its_label)(case, page, part, echo):
                    yield Claim(part, echo)
            if part.way is Way.CHANGED and part.entry in by_entry:  # a lead post may have become a teaser
                source, is_a_text = case.pages.source(part.target), part.is_whole or length(part.lines) > 2 * SHORT
                if is_a_text and all(source.covers(line, page.labels) for line in part.lines):
                    yield Claim(part, by_entry[part.entry])
        if log := next((part for part in main if _is_logged(part)), None):  # it may group its rows anew
            yield from (Claim(part, log) for part in case.open_parts(page) if part.is_content and _is_logged(part))


def stamps_of_an_echo(case: Case) -> Iterator[Claim]:
    """A wiki notes when a page was edited, though the edit be no more than a link to a new page."""
    for page in case.edited:
        echo, left = (
            next((part for part in page.leaves if part.is_content and case.echoed(part)), None),
            case.open_parts(page),
        )
        if echo and all(_is_a_stamp(page, part) for part in left if part.zone is Zone.OWN):
            yield from (Claim(part, echo) for part in left if _is_a_stamp(page, part))


def _is_logged(part: Part) -> bool:
    line = part.lead or part.lines[-1]
    return line.count("<") >= _LEAST_IN_A_ROW // 2 and _is_a_row(part) and _TIME.search(bare(line)) is not None


def _position(part: Part) -> int:
    return part.edits[0].new_at


def _goes_with(case: Case, page: ChangedPage, part: Part, echo: Part) -> bool:
    pages, event = case.pages, case.echoed(echo)
    if (
        "?" in page.family and _is_a_row(echo) and not (part.entry and _is_a_row(part))
    ):  # nobody writes on a query's results
        return length(part.lines) <= 2 * SHORT and not any(map(has_money, part.lines))
    if part.listing == echo.listing and not part.entry and _position(part) == _position(echo):  # the rest of its line
        return not _own_words(page, part, terms(echo.lead)) and not any(map(has_money, part.lines))
    if not (event and part.is_whole) or (part.entry and (part.way is Way.CHANGED or pages.is_page(part.target))):
        return False
    source = pages.source(echo.target if pages.is_page(echo.target) else page_key(event.url), not part.added)
    if all(terms(line) in source.lines or source.is_quoted_by(line) for line in part.lines):
        return True
    if any(map(has_money, part.lines)) or length(part.lines) > 2 * SHORT:
        return False
    is_a_heading, template = (
        part.line in page.changed_headings,
        pages.old_template if part.added else pages.new_template,
    )
    is_a_label = (is_a_heading or _is_a_row(echo)) and template.pages_saying(part.line) > 0
    is_borrowed = (is_a_heading or has_digit(part.line) or "<" in part.line or len(part.line) == 1) and not _own_words(
        page, part, source.terms
    )
    return is_a_label or is_borrowed or skeleton(part.line) in page.headings


def _is_its_label(case: Case, page: ChangedPage, part: Part, echo: Part) -> bool:
    """In furniture, such as "Next post" beside its link."""
    if part.entry or echo.is_content or part.region is not echo.region or abs(_position(part) - _position(echo)) > 3:
        return False
    words = _own_words(page, part, terms(echo.lead))
    is_a_label = part.region is Region.NAVIGATION and len(words) <= _MOST_LABEL and not any(map(has_digit, part.lines))
    return (part.is_whole and (is_a_label or not words)) or (part.listing == echo.listing != "" and not words)


def _is_a_stamp(page: ChangedPage, part: Part) -> bool:
    """Only its time or its link's version is another."""
    edit = part.edits[0]
    old, new = (skeleton(" ".join(TARGET.findall(line))) for line in (edit.old, edit.new))
    is_dated = _TIME.search(edit.new) or (old == new and TARGET.findall(edit.old) != TARGET.findall(edit.new))
    return bool(edit.swaps and is_dated and not (_own_words(page, part, ()) or has_money(edit.new)))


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
