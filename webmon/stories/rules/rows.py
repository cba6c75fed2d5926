"""Claims the rows that an application's logs and tables gain, lose and rewrite when one of its pages is edited."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from urllib.parse import parse_qsl, unquote

from webmon.content.blocks import TARGET
from webmon.content.urls import link_key
from webmon.stories.claims import Case, Claim
from webmon.stories.layout import Zone
from webmon.stories.parts import ChangedPage, Part
from webmon.stories.story import Kind
from webmon.stories.wording import SHORT, TIME, bare, has_a_new_figure, has_money, length

_LONGEST_CAPTION = 4  # words


def listed_by_name(case: Case) -> set[tuple[str, str]]:
    """Of two edited pages that link to each other, the first is the listing: its row gives the other's name."""
    names = {page.key: page.new_name for page in case.edited}
    rows = ((page.key, part) for page in case.edited for part in page.entries if part.is_content and part.is_a_row)
    return {
        (key, part.target) for key, part in rows if part.target != key and names.get(part.target, "\0") in part.lead
    }


def rows_that_name_a_page(case: Case) -> Iterator[Claim]:
    listings = {listing for listing, _ in listed_by_name(case)}
    articles = {
        page.key: page
        for page in (*case.edited, *case.subjects())
        if not (page.is_a_listing or page.key in listings)
        and (page.event.kind is Kind.MOVED or any(part.zone is Zone.OWN for part in page.parts))
    }
    names = {_last_name(url): key for key, page in articles.items() for url in (page.url, page.event.old_url) if url}
    for page, part in case.each_open_part() if articles else ():
        if not part.is_content or part.filed_under or part.has_shifted or not (part.is_a_row or page.is_a_listing):
            continue
        naming = Counter(key for key in _named(page, part, names) if key in articles and "/" in key and key != page.key)
        for key, times in naming.most_common(1):
            known = case.source(key, False).terms | case.source(key, True).terms
            labels = max(0, part.edits[0].new.count("<") - part.edits[0].old.count("<"))  # each new link may have one
            is_logged = times > 1 and TIME.search(part.lines[-1])
            if is_logged or part.is_whole or len(page.words_of_its_own(part, known)) <= labels:
                yield Claim(part, articles[key].event)


def _named(page: ChangedPage, part: Part, names: Mapping[str, str]) -> Iterator[str]:
    """A link may ask for one version of a page, or give the page's name to a script."""
    for target in (each[1:-1] for line in part.added or part.removed for each in TARGET.findall(line[:2_000])):
        path, _, query = target.partition("?")
        if query or part.is_a_row:
            yield link_key(page.origin, path).partition("#")[0]
        yield from (names[value] for _, value in parse_qsl(query) if value in names)


def _last_name(url: str) -> str:
    return unquote(re.split("[/=]", url.rstrip("/"))[-1])


def lines_around_a_row(case: Case) -> Iterator[Claim]:
    """A log may group its rows anew around a new one. And nobody writes on the page of a query's results."""
    for page in case.edited:
        rows = [
            part
            for part in page.leaves
            if part.is_content and part.is_a_row and (event := case.echoed(part)) and event.url
        ]
        if not rows:
            continue
        came, went = (
            {bare(line) for part in page.leaves for line in getattr(part, side)} for side in ("added", "removed")
        )
        passing, is_a_log = came & went, any(_is_logged(page, row) for row in rows)
        for part in (part for part in case.open_parts(page) if part.is_content and not any(map(has_money, part.lines))):
            is_regrouped = (is_a_log and _is_logged(page, part)) or (
                part.is_whole and passing.issuperset(map(bare, part.lines))
            )
            is_a_caption = "?" in page.family and not (part.entry and part.is_a_row) and _may_be_a_caption(part)
            if is_regrouped or is_a_caption:
                yield Claim(part, rows[0])


def _may_be_a_caption(part: Part) -> bool:
    """Unlike a notice, it is a few words, a count, or a pointer to some help."""
    is_a_notice = any(length([line]) > _LONGEST_CAPTION and "<" not in line for line in part.lines)
    return length(part.lines) <= 2 * SHORT and (has_a_new_figure(part.edits[0]) or not is_a_notice)


def _is_logged(page: ChangedPage, part: Part) -> bool:
    line = part.lead or part.lines[-1]
    return part.is_a_row and (line.count("<") > 1 or "?" in page.key) and TIME.search(bare(line)) is not None
