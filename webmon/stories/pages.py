"""The site's pages as the steps of the telling see them."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from webmon.content.blocks import Region
from webmon.content.document import Document
from webmon.content.urls import page_key
from webmon.content.values.reading import Reading
from webmon.detect.page_values import value_name
from webmon.diff.edits import Edit, in_reading_order
from webmon.diff.listings import Way
from webmon.diff.words import has_digit, skeleton
from webmon.stories.drafts import Draft
from webmon.stories.headlines import commented, relisted, revalued
from webmon.stories.inputs import PageChange, Site
from webmon.stories.layout import Layout, Zone
from webmon.stories.paging import first_page, is_later_page, is_paged
from webmon.stories.parts import Part
from webmon.stories.story import Kind
from webmon.stories.template import Template, learn_templates
from webmon.stories.wording import SHORT, Source, length, shows, terms, unmarked

_COUNT = re.compile(r"\(\d+\)")


@dataclass(frozen=True)
class Layouts:
    """All that it takes to lay out one of the site's pages."""

    old_template: Template
    new_template: Template
    keys: Container[str]  # the `page_key` of each page

    def is_page(self, key: str) -> bool:
        return key.partition("#")[0] in self.keys

    def of(self, change: PageChange, as_it_was: bool = False) -> Layout:
        """A page that came or went is held against the other pages as they are without it."""
        document = (change.old if as_it_was else change.new) or Document([])
        template, other = (self.old_template, self.new_template)[:: 1 if as_it_was else -1]
        is_alone = change.old is None or change.new is None or bool(change.new.forward)
        return Layout(change.url, document, template, self.is_page, other if is_alone else None)


class Pages:
    """Reads them when they are asked for, and keeps the last few."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self.change = lru_cache(maxsize=8)(site.change)
        self.source = lru_cache(maxsize=256)(self._source)
        self.own_source = lru_cache(maxsize=256)(self._own_source)
        self.layout = lru_cache(maxsize=16)(self._layout)
        self.old_template, self.new_template = learn_templates(site)
        self._urls = {page_key(url): url for url in (*site.watched, *site.changed)}
        self.layouts = Layouts(self.old_template, self.new_template, frozenset(self._urls))
        self.is_page = self.layouts.is_page

    @property
    def count(self) -> int:
        return len(self._urls)

    @cached_property
    def link_labels(self) -> dict[tuple[str, bool], set[str]]:
        """By address, and whether as it was: the labels of the links to a changed page on the others."""
        found: dict[tuple[str, bool], set[str]] = {}
        for change in map(self.change, self._site.changed):
            for as_it_was, document in ((True, change.old), (False, change.new)):
                for url, label in document.labels.items() if document and change.old and change.new else ():
                    if url in self._site.changed:
                        found.setdefault((url, as_it_was), set()).add(label)
        return found

    def first_of(self, key: str) -> str:
        """The `page_key` of the first page of a listing, for that of a later one. It is empty for any other."""
        return self._first_pages.get(first_page(key), "") if is_later_page(key) else ""

    @cached_property
    def _first_pages(self) -> dict[str, str]:
        return {first_page(key): key for key in self._urls if not is_later_page(key)}

    def _document(self, url: str, as_it_was: bool) -> Document | None:
        if url not in self._site.changed:
            return self._site.stored(url)
        return self.change(url).old if as_it_was else self.change(url).new

    def _layout(self, url: str, as_it_was: bool = False) -> Layout:
        return self.layouts.of(self.change(url), as_it_was)

    def _source(self, key: str, as_it_was: bool = False) -> Source:
        """The text of the page with this `page_key`, less the counts in its menus. It is empty for a page that is not watched."""
        document = self._document(self._urls[key], as_it_was) if key in self._urls else None
        return Source(_COUNT.sub("", line) if "<" in line else line for line in (document.lines if document else ()))

    def _own_source(self, key: str, as_it_was: bool = False) -> Source:
        """Less the links that many pages have, or a side bar would pass for a quotation of its copy on that page."""
        document = self._document(self._urls[key], as_it_was) if key in self._urls else None
        template = self.old_template if as_it_was else self.new_template
        lines = document.lines if document else ()
        return Source(line for line in lines if not ("<" in line and template.is_common(line)))


@dataclass(eq=False)
class EditedPage:
    """What is kept of a changed page once it has been cut into parts."""

    url: str
    parts: list[Part]
    draft: Draft  # of its own story, which it may turn out not to have
    old_name: str
    labels: set[str] = field(default_factory=set)  # words that its listings put beside any entry
    is_paged: bool = False
    own_words: int = 0
    listed_words: Counter[str] = field(default_factory=Counter)  # by listing
    listed_pages: int = 0
    headings: set[str] = field(default_factory=set)  # the skeletons of those that it keeps
    changed_headings: set[str] = field(default_factory=set)  # those that came or went
    value_changes: dict[str, tuple[Reading | None, Reading]] = field(default_factory=dict)  # by name
    is_picked: bool = False  # by `select`, so nothing of it is minor
    is_restyled: bool = False
    paired_anew: list[Edit] | None = None  # its edits, if it lists things
    copy_of: Draft | None = None  # the story of the page whose text it holds
    twins: list[str] = field(default_factory=list)  # pages with the very same edits, which were not laid out

    @classmethod
    def of(cls, change: PageChange, old: Layout, new: Layout, parts: list[Part]) -> "EditedPage":
        page = cls(change.url, parts, Draft(Kind.EDITED, change.url, new.name, change.depth), old.name)
        was = old.document.values
        page.value_changes = {
            name: (was.get(name), now) for name, now in new.document.values.items() if was.get(name) != now
        }
        page.is_picked = new.document.selected is not None
        page.changed_headings = new.document.headings.keys() ^ old.document.headings.keys()
        if any(part.entry for part in page.leaves):
            changed = {line for part in parts if part.is_content for line in part.added}
            page.labels = _labels(old, set()) | _labels(new, changed)
            page.is_paged = is_paged(page.key, old.document) or is_paged(page.key, new.document)
            page.headings = set(map(skeleton, new.document.headings.keys() - page.changed_headings))
            page.own_words = length(new.own_lines)
            for entry in (entry for entry in new.entries if new.zones[entry.lead] is Zone.OWN):
                page.listed_words[entry.listing] += length(new.blocks[at].text for at in entry.lines)
            listed = [
                {entry.key for entry in side.entries if side.zones[entry.lead] is Zone.OWN} for side in (old, new)
            ]
            is_a_post = any(entry.key == page.key and new.blocks[entry.lead].rank for entry in new.entries)
            page.listed_pages = 0 if is_a_post else max(map(len, listed))
        return page

    def fill_draft(self) -> None:
        """Gives its story the edits that no other explains, those of its own content first."""
        draft, parts = self.draft, sorted(self.open_parts, key=lambda part: in_reading_order(part.edits[0]))
        own = [part for part in parts if part.zone is Zone.OWN]
        is_headed = any(draft.name in map(unmarked, part.added) for part in own if part.region is not Region.TITLE)
        if is_headed and self.old_name != draft.name:  # the title says it again, with the site's name
            own = [part for part in own if part.region is not Region.TITLE]
        chosen = set(own)
        draft.edits = [edit for part in (*own, *(each for each in parts if each not in chosen)) for edit in part.edits]
        draft.beside = len(draft.edits) - sum(len(part.edits) for part in own)
        if own and all(part.way is Way.CHANGED and part.entry == own[0].entry for part in own):
            is_named = any(own[0].lead in part.added for part in own)
            is_a_name = own[0].lead.endswith(">") and length([own[0].lead]) <= SHORT
            draft.subject = unmarked(own[0].lead) if is_a_name and self.is_a_listing and not is_named else ""
        came, went = ([part.lead for part in own if part.way is way] for way in (Way.JOINED, Way.LEFT))
        if len(came + went) == len(own) > 2:
            draft.summary = relisted(came, went)
        comments = [part for part in own if part.way is Way.JOINED and part.is_among_comments]
        if len(comments) == 1 and all(part.is_among_comments for part in own):
            draft.summary = commented([line for line in comments[0].added if "<" not in line] or comments[0].added)
        if changes := {
            name: self.value_changes[name] for name in map(value_name, draft.edits) if name in self.value_changes
        }:
            others = [part for part in own if part.region is not Region.FIELD and not self.shows_a_value(part)]
            draft.summary, draft.subject = revalued(changes, len(others)), ""

    def shows_a_value(self, part: Part) -> bool:
        """Whether a short line of the page's text changed as one of its values did."""
        lines = part.added or part.removed
        return length(lines) <= SHORT and any(
            shows(reading, line)
            for pair in self.value_changes.values()
            for reading in pair
            if reading
            for line in lines
        )

    @cached_property
    def key(self) -> str:
        return page_key(self.url)

    @cached_property
    def family(self) -> str:
        return first_page(self.key)

    @property
    def is_a_listing(self) -> bool:
        """Whether entries are most of what it says. A page's own byline or list of tags may pass for one entry."""
        return self.listed_pages > 1 and 2 * self.listed_words.total() >= self.own_words

    @property
    def urls(self) -> list[str]:
        return [self.url, *self.twins]

    @property
    def leaves(self) -> Iterator[Part]:
        """Its parts, with a line of links taken link by link."""
        return (leaf for part in self.parts for leaf in (part.links if part.links and part.is_open else [part]))

    @property
    def open_leaves(self) -> list[Part]:
        return [leaf for leaf in self.leaves if leaf.is_open]

    @property
    def open_parts(self) -> list[Part]:
        return [
            part
            for part in self.parts
            if part.is_open and not (part.links and not any(each.is_open for each in part.links))
        ]


def _labels(layout: Layout, left_out: set[str]) -> set[str]:
    """The words in most entries' short lines, or at the end of their long ones. One entry's "Sold out" is no label."""
    sizes, having = Counter[str](), Counter[tuple[str, str]]()
    for entry in layout.entries:
        lines = (layout.blocks[at].text for at in entry.lines if at != entry.lead)
        if said := [terms(line) for line in lines if line not in left_out]:
            words = {term for each in said for term in (each if len(each) <= SHORT else each[-3:])}
            sizes[entry.listing] += 1
            having.update((entry.listing, term) for term in words if not has_digit(term))
    return {term for (listing, term), entries in having.items() if 2 * entries > sizes[listing]}
