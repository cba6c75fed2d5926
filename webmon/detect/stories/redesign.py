"""Knows a new design, and tells what it changed from the edits that were made with it."""

from collections import Counter, defaultdict
from dataclasses import replace

from rapidfuzz import fuzz

from webmon.content.blocks import Region
from webmon.detect.stories.drafts import Draft
from webmon.detect.stories.layout import Layout, Zone
from webmon.detect.stories.pages import EditedPage, Pages
from webmon.detect.stories.parts import MOVES, Part
from webmon.detect.stories.story import Kind
from webmon.detect.stories.wording import SHORT, bare, length, terms
from webmon.diff.edits import Edit
from webmon.diff.listings import Way
from webmon.diff.words import has_digit, skeleton

_LEAST_PAGES = 3  # on which an edit within the content must stand to be the template's
_ALIKE = 60  # percent


def is_restyled(old: Layout, new: Layout, parts: list[Part]) -> bool:
    """Most of its furniture gave way to other furniture, or some did and its markup is another."""
    refilled = {part.listing for part in parts if part.way is Way.JOINED}
    edits = [
        edit
        for part in parts
        if not (
            part.is_content
            or part.is_consent
            or (part.way in MOVES and part.listing in refilled and _is_kept(part, old))
        )
        for edit in part.edits
        if not _is_reworded(edit)
    ]
    lost, gained = sum(bool(edit.old) for edit in edits), sum(bool(edit.new) for edit in edits)
    had = sum(zone >= Zone.SHARED for at, zone in enumerate(old.zones) if at not in old.consent.named)
    if lost >= max(2, had / 2) and gained >= 2 and lost + gained >= 5:
        return True
    return lost + gained >= 3 and _has_other_markup(old, new)


def _is_kept(part: Part, old: Layout) -> bool:
    """Whether its list still stands, with other entries, under the same markup."""
    return any(entry.listing == part.listing for entry in old.entries) and not part.listing.endswith(("nav", "nav/ul"))


def _is_reworded(edit: Edit) -> bool:
    return edit.is_pair and fuzz.ratio(bare(edit.old)[:400], bare(edit.new)[:400]) >= _ALIKE


def _has_other_markup(old: Layout, new: Layout) -> bool:
    was, now = (
        {block.text: [(step.tag, step.classes[:1]) for step in block.place] for block in side.blocks if block.place}
        for side in (old, new)
    )
    kept = was.keys() & now.keys()
    return len(kept) >= 2 and sum(was[line] != now[line] for line in kept) >= 0.8 * len(kept)


def find_redesign(pages: Pages, edited: list[EditedPage]) -> Draft | None:
    restyled = [page for page in edited if page.is_restyled]
    if sum(len(page.urls) for page in restyled) * 2 <= pages.count:
        return None
    draft, template = Draft(Kind.REDESIGN), _TemplateWording(edited)
    for page in edited:
        said, by_entry = _Said(page.parts), _said_by_entry(page)
        for part in page.open_parts:
            if _is_a_new_figure(part) or not (page.is_restyled or template.pages_with(part) >= _LEAST_PAGES):
                continue
            if not part.is_content or template.explains(
                part, by_entry[part.entry] if part.way is Way.CHANGED else said, pages, page.key
            ):
                part.story = draft
    told: dict[tuple[str, str], tuple[str, Edit]] = {}
    shown = (each for page in edited for each in _by_page(page, draft, template))
    for _, url, edit in sorted(shown, key=lambda each: (each[0] < _LEAST_PAGES, bool(each[2].old), -each[0])):
        told.setdefault((bare(edit.old), bare(edit.new)), (url, edit))
    for url, edit in told.values():
        draft.show(url, edit)
    return draft


def _by_page(page: EditedPage, draft: Draft, template: "_TemplateWording") -> list[tuple[int, str, Edit]]:
    """Its furniture's edits, and the template's within the content, each with the number of pages that have it."""
    return [
        (template.pages_with(part), page.url, edit)
        for part in page.parts
        if part.story is draft and (part.zone is not Zone.OWN or template.pages_with(part) >= _LEAST_PAGES)
        for edit in part.edits
        if bare(edit.old) != bare(edit.new) and not (part.is_content and part.entry)
    ] + [(1, page.url, Edit(part.lead, "")) for part in page.parts if part.story is draft and _is_unlisted(part)]


def _is_unlisted(part: Part) -> bool:
    return part.way is Way.LEFT and part.zone is Zone.OWN


def _is_a_new_figure(part: Part) -> bool:
    """Such as a phone number or a price, which no design changes."""
    old, new = bare(part.edits[0].old), bare(part.edits[0].new)
    return old != new and skeleton(old) == skeleton(new) and not part.entry


class _Said:
    """The words of a page's own content that came and that went."""

    def __init__(self, parts: list[Part]) -> None:
        content = [part for part in parts if part.is_content]
        self.came = {term for part in content for line in part.added for term in terms(line)}
        self.went = {term for part in content for line in part.removed for term in terms(line)}


def _said_by_entry(page: EditedPage) -> dict[str, _Said]:
    """Words may pass to another line of their entry. If they pass to another entry, that is an edit."""
    parts: dict[str, list[Part]] = defaultdict(list)
    for part in page.parts:
        parts[part.entry].append(part)
    return {entry: _Said(each) for entry, each in parts.items()}


def _is_kept_elsewhere(edit: Edit, said: _Said, pages: Pages) -> bool:
    """A line such as "In stock" gave way here and stays on other pages, so the design did not take it."""
    is_replaced = edit.is_pair and not said.came.issuperset(terms(edit.old))
    return is_replaced and pages.new_template.pages_with(edit.old) >= 2


class _TemplateWording:
    """The labels that a design puts within the content, such as "Posted in" and "Read more"."""

    def __init__(self, edited: list[EditedPage]) -> None:
        self._keys = Counter[tuple[str, ...]]()
        labels: dict[bool, Counter[str]] = defaultdict(Counter)
        for page in edited:
            self._keys.update(dict.fromkeys((part.key for part in page.parts), len(page.urls)))
            said = _Said(page.parts)
            labels[True].update(said.came - said.went)
            labels[False].update(said.went - said.came)
        least = max(_LEAST_PAGES, len(edited) / 20)
        self._labels = {
            came: {term for term, pages in labels[came].items() if pages >= least and not has_digit(term)}
            for came in (True, False)
        }

    def pages_with(self, part: Part) -> int:
        return self._keys[part.key]

    def explains(self, part: Part, said: _Said, pages: Pages, itself: str) -> bool:
        """`itself` is the `page_key` of the part's page."""
        if part.way is not Way.SORTED and any(_is_kept_elsewhere(edit, said, pages) for edit in part.edits):
            return False
        if part.way is Way.SORTED or (self.pages_with(part) >= _LEAST_PAGES and not part.entry):
            return True
        if (
            part.zone is Zone.EDGE
            and part.region in (Region.HEADER, Region.ASIDE)
            and not any(map(_is_reworded, part.edits))
        ):
            return True
        if part.way is Way.LEFT:
            return part.at_edge and pages.is_page(part.target)
        if part.target == itself:  # such as a comment, for which the page that it leads to is no witness
            part = replace(part, entry="")
        return all(self._explains(edit, part, said, pages) for edit in part.edits)

    def _explains(self, edit: Edit, part: Part, said: _Said, pages: Pages) -> bool:
        """Its words are labels, or only went to another line, or are those of the page that its entry leads to."""
        if terms(edit.old) == terms(edit.new):
            return not edit.swaps or edit.old.count("<") != edit.new.count("<") or bool(part.entry)
        if part.entry:
            old, new = pages.source(part.target, True), pages.source(part.target)
            if old.covers(edit.old, self._labels[False]) and new.covers(edit.new, self._labels[True]):
                return old.covers(edit.new, self._labels[True] | said.came) or not _is_reworded(edit)
        old_terms, new_terms = set(terms(edit.old)), set(terms(edit.new))
        came, went = new_terms - old_terms, old_terms - new_terms
        if _is_reworded(edit) and (max(length([edit.old]), length([edit.new])) > SHORT or not (came or went)):
            return False
        return came <= said.went | self._labels[True] and went <= said.came | self._labels[False]
