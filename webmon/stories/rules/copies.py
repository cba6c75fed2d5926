"""Claims the text that several pages hold, for the page that is its original."""

from collections import defaultdict
from collections.abc import Iterator

from webmon.content.blocks import Region
from webmon.diff.listings import Way
from webmon.stories.claims import Case, Claim
from webmon.stories.layout import Zone
from webmon.stories.parts import MOVES, ChangedPage, Part
from webmon.stories.rules.echoes import quotable
from webmon.stories.site import Pages
from webmon.stories.wording import bare, length, linked_pages, terms, unmarked

_LEAST_QUOTED, _LEAST_COPIED = 6, 15  # words of a line, and of a page
_LEAST_PASSAGE = 40  # words that are no coincidence
_MOST_HOLDERS = 20  # pages; an edit on more is the site's
_MOST_POSTS = 20  # that one page is searched for


def copies_of_new_and_gone_pages(case: Case) -> Iterator[Claim]:
    """A page that holds another's text under its name, as a print version or a review form does."""
    originals: dict[tuple[str, bool], list[ChangedPage]] = defaultdict(list)

    def text(page: ChangedPage) -> dict[str, int]:
        return {bare(line): length([line]) for part in page.parts for line in part.lines}

    def is_a_copy(page: ChangedPage, original: ChangedPage) -> bool:
        lines, copied = text(original), text(page)
        least = (0.7 if page.key.startswith(original.key) else 0.9) * sum(lines.values())
        return sum(size for line, size in lines.items() if line in copied) >= max(_LEAST_COPIED, least)

    for page in case.subjects():
        alike = originals[page.event.name, page.is_new]
        if original := next((each for each in alike[:3] if is_a_copy(page, each)), None):
            yield from (Claim(part, original.event) for part in page.parts)
        else:
            alike.append(page)


def views_of_another_page(case: Case) -> Iterator[Claim]:
    """A new page that one other links to, but not by its name, and that says little which is not said there already.

    Such are a tracker's page for one message, and its log up to the moment of an edit.
    """
    subjects = {page.key: page for page in case.subjects() if page.is_new}
    links: dict[str, dict[ChangedPage, Part]] = defaultdict(dict)
    for part, page in case.page_of.items() if subjects else ():
        for key in (key for line in part.added for key in linked_pages(line, page.origin)):
            if key in subjects and key != page.key:
                links[key].setdefault(page, part)
    for key, view in subjects.items():
        base = key.partition("?")[0] if "?" in key else ""
        linking = [(page, part) for page, part in links[key].items() if not (base and page.is_a_listing)]
        if not (len(linking) == 1 or (base and linking)) or any(
            view.event.name in bare(line) for _, part in linking for line in part.added if "\n" not in part.edits[0].new
        ):
            continue
        page, link = linking[0]
        sources, lines = (
            [case.pages.source(each) for each in (page.key, base)],
            [line for part in view.parts for line in part.lines],
        )
        said = length(line for line in lines if any(source.covers(line) for source in sources))
        if said >= max(_LEAST_COPIED, 0.7 * length(lines)) and not page.is_a_listing:
            yield from (Claim(part, page.event if page.is_new else link) for part in view.parts)


def text_of_new_and_gone_pages(case: Case) -> Iterator[Claim]:
    """For a page that holds whole posts, or teasers in no markup of their own."""
    by_name = {(each.event.name, each.is_new): each for each in case.subjects()}
    for page in case.edited if case.comings else ():
        # Posts may share most of their lines, which then look like furniture in a page that holds several.
        lines = [
            part
            for part in case.open_parts(page)
            if part.line and part.is_in_the_main and not (part.way in MOVES and case.pages.is_page(part.target))
        ]
        names = {unmarked(part.line) for part in lines if not part.entry}
        named = (by_name.get((unmarked(part.line), bool(part.added))) for part in lines)
        listed = (
            case.comings.get(part.target) for part in page.entries if lines and part.is_content and case.echoed(part)
        )
        for post in [*dict.fromkeys(filter(None, (*named, *listed)))][:_MOST_POSTS]:
            source = case.pages.source(post.key, not post.is_new)
            copied = source.lines if post.event.name in names else ()
            whole = set(case.pages.lines(post.key, not post.is_new))
            for part in (part for part in lines if bool(part.added) == post.is_new):
                is_quoted = length([part.line]) >= _LEAST_QUOTED and source.is_quoted_by(part.line)
                if (
                    is_quoted
                    or unmarked(part.line) == post.event.name
                    or (part.line in whole and (not terms(part.line) or terms(part.line) in copied))
                ):
                    yield Claim(part, post.event)


def copies_of_edits(case: Case) -> Iterator[Claim]:
    """Two products whose prices change alike are two stories. A product and its print version are one."""
    changed = quotable(case)
    text = {page: [part for part in case.open_parts(page) if part.is_own_text(changed)] for page in case.edited}
    holders: dict[tuple[str, ...], list[ChangedPage]] = defaultdict(list)
    for page in sorted(case.edited, key=_nearest_first):
        for key in dict.fromkeys(part.key for part in text[page]) if not page.twins else ():
            holders[key].append(page)
    crowds = (alike for alike in holders.values() if len(alike) <= _MOST_HOLDERS)
    pairs = {
        (original, copy): None for alike in crowds for original in alike[:4] for copy in alike if copy is not original
    }
    originals, taken = set[ChangedPage](), set[Part]()
    for has_whole_text in (True, False):
        for original, copy in pairs:
            keys = {part.key: part for part in text[original] if part not in taken}
            shared = [part for part in text[copy] if part not in taken and part.key in keys]
            if (
                shared
                and copy not in originals
                and (_holds(case.pages, copy, original) if has_whole_text else _is_a_passage(shared))
            ):
                originals.add(original)
                taken.update(shared)
                yield from (Claim(part, keys[part.key]) for part in shared)
                passage = {edit.new_at for part in shared if not part.removed for edit in part.edits}
                for part in case.open_parts(copy):  # a passage's heading may be worded differently on each page
                    if part.added and part.line in copy.changed_headings and part.edits[0].new_at + 1 in passage:
                        yield Claim(part, original.event)


def _nearest_first(page: ChangedPage) -> tuple[int, int, str]:
    return page.event.depth, len(page.url), page.url


def _holds(pages: Pages, copy: ChangedPage, original: ChangedPage) -> bool:
    name, document = original.event.name, pages.change(copy.url).new
    if name != copy.event.name and not (document and name in map(unmarked, document.lines)):
        return False  # as most do, which spares laying them out
    own = (line for line in pages.layout(original.url).own_lines if not pages.new_template.is_common(line))
    lines = {unmarked(line): length([line]) for line in own}
    others = {unmarked(line) for line in pages.layout(copy.url).own_lines}
    is_named = original.event.name in others or original.event.name == copy.event.name
    return is_named and sum(size for line, size in lines.items() if line in others) >= 0.7 * sum(lines.values())


def _is_a_passage(shared: list[Part]) -> bool:
    return length(line for part in shared if not part.removed for line in part.added) >= _LEAST_PASSAGE


def same_entries(case: Case) -> Iterator[Claim]:
    """An entry that joins or leaves several listings is told once, for the first of them."""
    first: dict[tuple[Way, str, tuple[str, ...]], Part] = {}
    for page in sorted(case.edited, key=_nearest_first):
        for part in case.open_parts(page):
            if part.is_content and part.entry and part.way is not Way.SORTED:
                told = first.setdefault((part.way, part.entry, part.key), part)
                if case.page_of[told] is not page:
                    yield Claim(part, told)


def title_that_repeats_the_heading(case: Case) -> Iterator[Claim]:
    for page in (page for page in case.edited if page.old_name != page.new_name):
        own = [part for part in case.open_parts(page) if part.zone is Zone.OWN]
        headings = [
            part for part in own if part.region is not Region.TITLE and page.new_name in map(unmarked, part.added)
        ]
        yield from (Claim(part, heading) for part in own if part.region is Region.TITLE for heading in headings[:1])
