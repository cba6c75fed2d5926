"""Explains the edits that repeat another page's story: its teaser, its link, a copy of its text."""

from collections import Counter
from collections.abc import Callable, Container, Iterable
from dataclasses import replace

from webmon.content.blocks import TARGET, Region
from webmon.content.urls import link_key, origin_of
from webmon.detect.page_values import value_name
from webmon.diff.edits import Edit
from webmon.diff.listings import Way
from webmon.diff.words import has_digit, skeleton
from webmon.stories.drafts import Draft
from webmon.stories.new_and_gone import Coming
from webmon.stories.pages import EditedPage, Pages
from webmon.stories.parts import MOVES, Part
from webmon.stories.wording import SHORT, Source, bare, has_money, length, shows, terms, unmarked

_MOST_LABEL = 2  # words, such as "Next post", that need no source
_LEAST_QUOTED = 6  # words


def quotable(edited: list[EditedPage]) -> set[str]:
    """The changed pages whose edits an entry may be repeating, by `page_key`."""
    return {
        page.key
        for page in edited
        if not page.is_a_listing or any(part.way is Way.TEXT and part.is_content for part in page.open_parts)
    }


def adopt(page: EditedPage, part: Part, draft: Draft, source: Source) -> None:
    """Makes an entry an echo. What it says beyond its source is shown in the story; a misquotation stays news."""
    misquoted = []
    for edit in part.edits:
        if source.covers(edit.new, page.labels):
            continue
        if source.is_misquoted_by(edit.new):
            misquoted.append(edit)
        elif part.is_content or not _is_a_label(edit.new, source, page):
            draft.show(page.url, edit)
    if misquoted:
        page.parts.append(replace(part, way=Way.TEXT, edits=misquoted, entry="", is_misquotation=True))
    part.story = draft


def _is_a_label(line: str, source: Source, page: EditedPage) -> bool:
    strays = [terms(line)[at] for at in source.strays(line, page.labels)]
    return 0 < len(strays) <= _MOST_LABEL and not any(map(has_digit, strays))


def explain_new_addresses(page: EditedPage, moved: Callable[[str], str], drafts: dict[str, Draft]) -> None:
    """`drafts` are the stories of the pages that moved, by their new `page_key`."""
    origin = origin_of(page.url)
    for part in (*page.parts, *page.leaves):
        edit = part.edits[0]
        if part.is_open and edit.swaps and len(part.edits) == 1 and bare(edit.old) == bare(edit.new):
            old, new = (TARGET.findall(line) for line in (edit.old, edit.new))
            keys = [
                [link_key(origin, each[1:-1]) for each in pair]
                for pair in zip(old, new, strict=False)
                if pair[0] != pair[1]
            ]
            if keys and len(old) == len(new) and all(was != now == moved(was) for was, now in keys):
                part.story = drafts[keys[0][1].partition("#")[0]]


def explain_comings(page: EditedPage, pages: Pages, comings: dict[str, Coming]) -> None:
    for part in page.open_leaves:
        coming = comings.get(part.target)
        if coming is None or coming.draft.why or _is_a_remark(page, part, pages.source(part.target, not coming.is_new)):
            continue
        if part.way is Way.JOINED and coming.is_new:
            adopt(page, part, coming.draft, pages.source(part.target))
        elif part.way is Way.LEFT and not coming.is_new:
            part.story = coming.draft
            if part.is_content and not pages.source(part.target, True).covers(part.lead, page.labels):
                coming.draft.show(page.url, Edit(part.lead, ""))
        elif part.way is Way.CHANGED and _is_named_anew(part, coming):
            part.story = coming.draft
            part.story.show(page.url, part.edits[0])
    origin = origin_of(page.url)
    for part in page.open_leaves:  # a sentence or row with several links
        edit = part.edits[0]
        is_one_line = len(part.edits) == 1 and not edit.is_pair and "\n" not in edit.old + edit.new
        if part.way in (Way.TEXT, Way.CHANGED) and is_one_line and not part.is_filing:
            keys = (link_key(origin, each[1:-1]).partition("#")[0] for each in TARGET.findall(edit.old + edit.new))
            named = (key for key in keys if key in comings and comings[key].is_subject)
            if key := next((key for key in named if comings[key].is_new == bool(edit.new)), None):
                if _is_a_remark(page, part, pages.source(key, not edit.new)):
                    continue
                part.story = comings[key].draft
                if part.is_content or not pages.source(key, not edit.new).covers(edit.old + edit.new, page.labels):
                    part.story.show(page.url, edit)


def _is_a_remark(page: EditedPage, part: Part, source: Source) -> bool:
    """A sentence that someone wrote on this page, such as "This is withdrawn; see the new rules", is its own edit."""
    line = _text(part)
    if (
        len(part.edits) > 1
        or not part.is_content
        or part.way is Way.CHANGED
        or (part.list_size > 2 and not part.listing.startswith("line"))
    ):
        return False
    own = [term for term in terms(line) if term not in source.terms and term not in page.labels and not has_digit(term)]
    return len(own) > _MOST_LABEL * line.count("<")


def _is_named_anew(part: Part, coming: Coming) -> bool:
    """A wiki's link shows a page's title for as long as there is such a page."""
    edit = part.edits[0]
    named, unnamed = (edit.new, edit.old) if coming.is_new else (edit.old, edit.new)
    return unmarked(named) == coming.own_draft.name and 0 < length([unnamed]) <= SHORT and not has_money(unnamed)


def explain_labels(page: EditedPage, pages: Pages) -> None:
    """Such as "Next post", which comes and goes with its link and stands on other pages all along."""
    menus = [part for part in page.leaves if part.region is Region.NAVIGATION]
    for part in (part for part in menus if part.is_open and not part.entry):
        lines = [*part.added, *part.removed]
        if all(pages.old_template.pages_saying(line) > 1 < pages.new_template.pages_saying(line) for line in lines):
            at = part.edits[0].new_at
            part.story = next(
                (each.story for each in menus if each.story and each.entry and abs(each.edits[0].new_at - at) <= 3),
                None,
            )


def explain_copied_text(page: EditedPage, pages: Pages, by_name: dict[str, tuple[str, Coming]]) -> None:
    """For a page that holds whole posts, or teasers in no markup of their own. `by_name` has the comings' keys."""
    loose = [
        part
        for part in page.open_parts
        if len(part.edits) == 1 and not (part.is_misquotation or (pages.is_page(part.target) and part.way in MOVES))
    ]
    for is_new in (True, False):
        lines = [part for part in loose if not part.edits[0].is_pair and bool(part.edits[0].new) == is_new]
        # Posts may share most of their lines, which then look like furniture in a page that holds several.
        within = [part for part in lines if part.is_content or part.region is Region.MAIN]
        named = (by_name.get(unmarked(_text(part))) for part in lines)
        sources = {key: coming.draft for key, coming in filter(None, named) if coming.is_new == is_new}
        entries = [part for part in page.leaves if part.story and part.way is (Way.JOINED if is_new else Way.LEFT)]
        sources |= {part.target: part.story for part in entries if part.story and part.is_content}
        for key, draft in list(sources.items())[:20] if lines else ():
            source = pages.source(key, not is_new)
            for part in within:
                is_quoted = length([_text(part)]) >= _LEAST_QUOTED and source.is_quoted_by(_text(part))
                if part.is_open and (is_quoted or unmarked(_text(part)) == draft.name):
                    part.story = draft
            _explain_neighbours(page, within, draft, source)
        for part in (each for each in entries if not each.is_content and each.story):
            _explain_neighbours(page, [each for each in lines if not each.is_content], part.story, Source([part.lead]))


def _text(part: Part) -> str:
    return part.edits[0].old + part.edits[0].new


def _explain_neighbours(page: EditedPage, lines: list[Part], draft: Draft | None, source: Source) -> None:
    """Short lines next to an echo: its date, or the heading of its year."""
    if not (lines and draft):
        return
    is_new = bool(lines[0].edits[0].new)

    def spots(part: Part) -> Iterable[int]:
        return (edit.new_at if is_new else edit.old_at for edit in part.edits if bool(edit.new) == is_new)

    near = {at for part in page.leaves if part.story is draft for at in spots(part)}
    for part in (*lines, *reversed(lines)):
        text, at = _text(part), next(iter(spots(part)))
        if part.is_open and (at - 1 in near or at + 1 in near):
            has_its_like = skeleton(text) in page.headings and set(filter(has_digit, terms(text))) <= source.terms
            is_label = part.region is Region.NAVIGATION and _is_a_label(text, source, page)
            is_a_date = has_digit(text) and source.covers(text, page.labels)
            is_its_heading = text in page.changed_headings and source.covers(text)
            if has_its_like or is_its_heading or is_label or is_a_date or terms(text) in source.lines:
                part.story = draft
                near.add(at)


def explain_edits(
    page: EditedPage,
    pages: Pages,
    edited: dict[str, Draft],
    were: Callable[[str], str],
    edited_there: Callable[[str], list[Edit]],
) -> None:
    """Entries that lead to a page with an edit of its own. `were` gives the `page_key` that a page had."""
    parts = [part for part in page.open_leaves if part.target in edited and edited[part.target] is not page.draft]
    following = set()
    for part in parts:
        draft, edit = edited[part.target], part.edits[0]
        old, new = pages.source(were(part.target), True), pages.source(part.target)
        if (
            part.way is Way.SORTED
            or part.has_shifted
            or (not edit.is_pair and part.way is Way.CHANGED and unmarked(_text(part)) == draft.name)
        ):
            part.story = draft
        elif _is_a_remark(page, part, new if part.added else old):
            continue
        elif part.way is Way.JOINED:
            adopt(page, part, draft, new)
        elif part.way is Way.LEFT:
            part.story = draft
            draft.show(page.url, Edit(part.lead, ""))
        elif _follows(edit, old, new, page, _changed_terms(edited_there(part.target))):
            part.story = draft
            following.add(part.entry)
        elif _is_a_tally(edit):
            part.story = draft
            draft.show(page.url, edit)
    for part in (part for part in parts if part.is_open and part.entry in following):  # a teaser is cut elsewhere now
        old, new, edit = pages.source(were(part.target), True), pages.source(part.target), part.edits[0]
        if length([edit.old, edit.new]) > SHORT and all(
            each.covers(edit.old, page.labels) and each.covers(edit.new, page.labels) for each in (old, new)
        ):
            part.story = edited[part.target]
    for part in page.open_parts:  # such as the date above a link
        edit = part.edits[0]
        for key in (key for key in part.beside if key in edited and edited[key] is not page.draft):
            old, new = pages.source(were(key), True), pages.source(key)
            is_quoted = length([edit.new]) > 2 and not has_money(edit.new)
            if is_quoted and _follows(edit, old, new, page, _changed_terms(edited_there(key))):
                part.story = edited[key]


def explain_values(page: EditedPage) -> None:
    """On a listing, a value may pick the first entry's price, and then goes with that entry."""
    echoed = [part for part in page.leaves if part.story and part.is_content and part.entry]
    for part in page.open_parts if page.value_changes and echoed else ():
        _, now = page.value_changes.get(value_name(part.edits[0]), (None, None))
        if now and (
            story := next((each.story for each in echoed if any(shows(now, line) for line in each.added)), None)
        ):
            part.story = story


def explain_new_titles(edited: list[EditedPage]) -> None:
    """A link that gives its page's title follows it in any sentence, and so does the name of its picture."""
    retitled = {page.key: page for page in edited if page.old_name != page.draft.name}
    for page in edited if retitled else ():
        for part in (part for whole in page.open_parts for part in (whole, *whole.links) if part.is_open):
            source = retitled.get(part.target) or retitled.get(_above(page.key, retitled), page)
            old, new = bare(part.edits[0].old), bare(part.edits[0].new)
            if (
                source is not page
                and len(part.edits) == 1
                and old != new == old.replace(source.old_name, source.draft.name)
            ):
                part.story = source.draft


def _above(key: str, known: Container[str]) -> str:
    """The nearest of these whose address the page's begins with, as that of a product's reviews does."""
    return next(
        (key[:at] for at in range(len(key) - 1, 0, -1) if key[at] == "/" and key[:at] in known and "/" in key[:at]), ""
    )


def _follows(edit: Edit, old: Source, new: Source, page: EditedPage, changed: set[str]) -> bool:
    """The entry said what its page said, and says what it says. `changed` are the words that changed there."""
    is_its_edit = not changed.isdisjoint(_changed_terms([edit]))
    return is_its_edit and old.covers(edit.old, page.labels) and new.covers(edit.new, page.labels)


def _changed_terms(edits: list[Edit]) -> set[str]:
    sides = [(Counter(terms(edit.old)), Counter(terms(edit.new))) for edit in edits]
    return {term for was, now in sides for term in (was - now) + (now - was)}


def _is_a_tally(edit: Edit) -> bool:
    """A size, a date or a number of comments, which a listing may give and the page itself not."""
    changed = [bare(text) for swap in edit.swaps for text in (swap.old.of(edit.old), swap.new.of(edit.new))]
    is_brief = length([edit.new]) <= 2 * SHORT and not has_money(edit.new)
    return is_brief and bool(changed) and all(has_digit(text) and len(text) <= 8 for text in changed)
