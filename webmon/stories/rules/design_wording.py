"""Tells what a new design put within the pages' content, such as "Read more", from the edits that were made with it."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property

from rapidfuzz import fuzz

from webmon.content.blocks import TARGET, Region
from webmon.diff.edits import Edit
from webmon.diff.listings import Way
from webmon.diff.words import has_digit
from webmon.stories.layout import Zone
from webmon.stories.pages import EditedPage, Pages
from webmon.stories.parts import MOVES, Part
from webmon.stories.quoting import is_quotation
from webmon.stories.wording import SHORT, bare, has_money, length, terms

LEAST_PAGES = 3  # on which an edit within the content must stand to be the design's
_ALIKE = 60  # percent
_NUMBER, _LETTERS = re.compile(r"\d+"), re.compile(r"[^\W\d]+")


def is_reworded(edit: Edit) -> bool:
    return edit.is_pair and fuzz.ratio(bare(edit.old)[:400], bare(edit.new)[:400]) >= _ALIKE


class _Said:
    """The words of a page's own content that came and that went."""

    def __init__(self, parts: list[Part]) -> None:
        content = [part for part in parts if part.is_content]
        self.came = {term for part in content for line in part.added for term in terms(line)}
        self.went = {term for part in content for line in part.removed for term in terms(line)}


def _came_and_went(edit: Edit) -> tuple[set[str], set[str]]:
    old, new = set(terms(edit.old)), set(terms(edit.new))
    return new - old, old - new


def _format(edit: Edit) -> tuple[str, ...] | None:
    """How a short line's numbers were and are set out, as a date's are. None if they are other numbers."""
    old, new = bare(edit.old), bare(edit.new)
    was, now = ({each.lstrip("0") for each in _NUMBER.findall(line)} for line in (old, new))
    if not (was and now and (was <= now or now <= was)) or max(length([old]), length([new])) > SHORT:
        return None
    shapes = tuple(_NUMBER.sub("0", _LETTERS.sub("a", line)) for line in (old, new))
    return shapes if shapes[0] != shapes[1] and not has_money(f"{old} {new}") else None


def _relinkings(page: EditedPage) -> dict[str, tuple[bool, bool]]:
    """The lines whose words gained or lost a link, old and new: whether they gained it, and whether they are short."""
    parts = [part for part in page.parts if part.is_content]
    removed = {terms(line): line for part in parts for line in part.removed if terms(line)}
    found = {}
    for line in (line for part in parts for line in part.added if terms(line) in removed):
        was = removed[terms(line)]
        if gain := len(TARGET.findall(line)) - len(TARGET.findall(was)):
            found[was] = found[line] = gain > 0, length([line]) <= SHORT
    return found


class DesignWording:
    """What changed alike on many pages."""

    def __init__(self, pages: Pages, edited: list[EditedPage], site_size: float) -> None:
        """`site_size` is the number of pages that the edited ones are among."""
        self.pages, self.site_size = pages, site_size
        self._keys = Counter[tuple[str, ...]]()
        self.formats = Counter[tuple[str, ...]]()
        self.niches = Counter[str]()
        self.relinkings = Counter[tuple[bool, bool]]()
        self.marks = Counter[tuple[str, ...]]()  # such as the sign of a heading's link to itself
        self.retitled = sum(any(part.region is Region.TITLE for part in page.parts) for page in edited)
        labels: dict[bool, Counter[str]] = defaultdict(Counter)
        for page in edited:
            self._keys.update(dict.fromkeys((part.key for part in page.parts), len(page.urls)))
            self.marks.update(
                {part.swapped for part in page.parts if part.swapped and not terms(" ".join(part.swapped))}
            )
            self.formats.update(set(filter(None, (_format(part.edits[0]) for part in page.parts))))
            self.niches.update(dict.fromkeys((part.niche for part in page.parts if part.niche), len(page.urls)))
            self.relinkings.update(set(_relinkings(page).values()))
            said = _Said(page.parts)
            labels[True].update(said.came - said.went)
            labels[False].update(said.went - said.came)
        least = max(LEAST_PAGES, len(edited) / 20)
        self.gained, self.lost = (
            {term for term, times in labels[came].items() if times >= least and not has_digit(term)}
            for came in (True, False)
        )

    def pages_with(self, part: Part) -> int:
        return self._keys[part.key]

    def is_evident(self, page: EditedPage, part: Part, edit: Edit) -> bool:
        """The same happened on several pages; or the words only took another form or line, or are quoted from a page."""
        if (
            self.pages_with(part) >= LEAST_PAGES
            or (edit.moved and not edit.swaps)
            or terms(edit.old) == terms(edit.new)
        ):
            return True
        if (form := _format(edit)) and self.formats[form] >= LEAST_PAGES:
            return True
        quoted = [part.target] if self.pages.is_page(part.target) and part.target != page.key else []
        return all(
            is_quotation(
                line, [self.pages.source(page.key, came), *(self.pages.source(key, not came) for key in quoted)], labels
            )
            for line, came, labels in ((edit.new, True, self.gained), (edit.old, False, self.lost))
        )

    def of(self, page: EditedPage) -> "_PageWording":
        return _PageWording(self, page)


class _PageWording:
    def __init__(self, design: DesignWording, page: EditedPage) -> None:
        self._design, self._pages, self._page = design, design.pages, page
        self._said, self._relinkings = _Said(page.parts), _relinkings(page)
        # Words may pass to another line of their entry. If they pass to another entry, that is an edit.
        by_entry: dict[str, list[Part]] = defaultdict(list)
        for part in page.parts:
            by_entry[part.entry].append(part)
        self._said_by_entry = {entry: _Said(parts) for entry, parts in by_entry.items()}

    def explains(self, part: Part) -> bool:
        said = self._said_by_entry[part.entry] if part.way is Way.CHANGED else self._said
        if part.way is Way.SORTED or 2 * self._design.marks[part.swapped] > self._design.site_size:
            return True
        if any(self._is_kept_elsewhere(edit, said) for edit in part.edits):
            return False
        if self._design.pages_with(part) >= LEAST_PAGES and not part.entry:
            return True
        is_aside = part.zone is Zone.EDGE and part.region in (Region.HEADER, Region.ASIDE)
        if is_aside and not any(map(is_reworded, part.edits)) and not self._is_a_notice(part):
            return True
        if part.way is Way.LEFT:
            return part.at_edge and self._pages.is_page(part.target)
        if part.target == self._page.key:  # such as a comment, for which the page that it leads to is no witness
            part = replace(part, entry="")
        return all(self._explains(edit, part, said) for edit in part.edits)

    def _is_a_notice(self, part: Part) -> bool:
        """Words that are new to the page or lost to it, with no link, in markup that few other pages gained or lost."""
        if self._design.niches[part.niche] >= LEAST_PAGES or any(map(TARGET.search, part.added + part.removed)):
            return False
        sides = (part.added, self._design.gained, True), (part.removed, self._design.lost, False)
        return any(
            not (has_digit(term) or term in labels or term in self._pages.source(self._page.key, as_it_was).terms)
            for lines, labels, as_it_was in sides
            for line in lines
            for term in terms(line)
        )

    def _is_kept_elsewhere(self, edit: Edit, said: _Said) -> bool:
        """A line such as "In stock" gave way here and stays on other pages, so the design did not take it."""
        is_replaced = edit.is_pair and not said.came.issuperset(terms(edit.old)) and not _format(edit)
        return is_replaced and self._pages.new_template.pages_with(edit.old) >= 2

    def _explains(self, edit: Edit, part: Part, said: _Said) -> bool:
        """Its words are labels, or only went to another line, or are those of the page that its entry leads to."""
        gained, lost = self._design.gained, self._design.lost
        relinking = self._relinkings.get(edit.new or edit.old)
        if relinking and self._design.relinkings[relinking] < LEAST_PAGES and not self._pages.is_page(part.target):
            return False
        if terms(edit.old) == terms(edit.new):
            return not edit.swaps or bool(part.entry or relinking)
        if (form := _format(edit)) and self._design.formats[form] >= LEAST_PAGES:
            return True
        came, went = _came_and_went(edit)
        if part.entry:
            old, new = self._pages.source(part.target, True), self._pages.source(part.target)
            if (
                min(length([edit.old]), length([edit.new])) > SHORT
                and came <= old.terms | gained
                and went <= new.terms | lost
                and not has_digit(" ".join(came | went))
            ):
                return True  # a teaser that is cut elsewhere
            if old.covers(edit.old, lost) and new.covers(edit.new, gained):
                return old.covers(edit.new, gained | said.came) or not is_reworded(edit)
        if is_reworded(edit) and (max(length([edit.old]), length([edit.new])) > SHORT or not (came or went)):
            return False
        if is_reworded(edit) and came - gained and went - lost:  # two rows may have traded "Open" and "Closed"
            return False
        return came <= said.went | gained and went <= said.came | lost

    @cached_property
    def _has_a_new_comment(self) -> bool:
        listed = (part for part in self._page.open_parts if part.is_among_comments and part.way in MOVES)
        return any(part.is_content and not self.explains(part) for part in listed)

    def may_explain(self, part: Part) -> bool:
        """For a design's few words that stand on too few pages to be known by, or differ on each. They are shown."""
        edit = part.edits[0]
        came, went = _came_and_went(edit)
        words, shows_money = max(length([edit.old]), length([edit.new])), has_money(edit.old + edit.new)
        is_the_name = (came | went) <= set(terms(f"{self._page.old_name} {self._page.draft.name}"))
        if len(part.edits) > 1:
            return False
        if 2 * self._design.niches[part.niche] > self._design.site_size and words <= 4 * SHORT:
            return is_the_name or not shows_money or TARGET.search(edit.old + edit.new) is not None
        if words > 2 * SHORT or shows_money:
            return False
        is_heading = (edit.new or edit.old) in self._page.changed_headings
        if part.region is Region.TITLE:
            is_another = came - self._design.gained and went - self._design.lost and not self._page.is_a_listing
            return self._design.retitled >= LEAST_PAGES and not is_another
        if part.is_among_comments and part.way not in MOVES:
            is_relabelled = not (came and went) or "[image" in edit.old or is_heading
            return not self._has_a_new_comment and length([edit.old, edit.new]) <= 2 * SHORT and is_relabelled
        if edit.is_pair:
            return False
        if targets := [leaf.target for leaf in part.links if leaf.entry] if part.way is Way.TEXT else []:
            sources = (self._pages.source(each, bool(edit.new)).terms for each in targets)
            return all(map(self._pages.is_page, targets)) and (came | went).issubset(set().union(*sources))
        if not (is_heading and (is_the_name or self._design.niches[part.niche] >= LEAST_PAGES)):
            return False
        return (came | went) <= self._pages.source(self._page.key, bool(edit.new)).terms
