"""Lays out a run's edited pages and cuts them into parts. Those that add nothing to others are kept by address alone."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace
from math import ceil

from webmon.content.packed import PackedDocument
from webmon.content.urls import origin_of
from webmon.diff.edits import Edit, diff
from webmon.diff.listings import Way
from webmon.diff.words import has_digit, skeleton
from webmon.runtime.workers.pool import pool
from webmon.runtime.workers.process import Overrun
from webmon.stories.audit import SampledDesign
from webmon.stories.cutting import parts_of
from webmon.stories.events import Moves
from webmon.stories.headlines import emptied
from webmon.stories.layout import Layout, Zone
from webmon.stories.paging import is_paged
from webmon.stories.parts import MOVES, ChangedPage, Part
from webmon.stories.redesign import is_restyled, with_elements
from webmon.stories.site import Layouts, PageChange, Pages
from webmon.stories.story import Event, Kind
from webmon.stories.wording import SHORT, bare, length, terms

_WITNESSES = 5
_SAMPLE = 200  # pages from which a large site's new design is learnt


def gather(pages: Pages, moves: Moves, shapes: dict[str, str]) -> tuple[list[ChangedPage], SampledDesign]:
    """`shapes` has each edited page's, in the order of their addresses."""
    cutter = _Cutter(pages.layouts, moves)
    alike: dict[str, list[str]] = defaultdict(list)
    for url, shape in shapes.items():
        alike[shape].append(url)
    crowds = [urls for urls in alike.values() if len(urls) > _WITNESSES][:_SAMPLE]
    cut = {page.url: page for page in cutter.each(pages, (url for urls in crowds for url in urls[:_WITNESSES]))}
    twins: set[str] = set()
    for urls in crowds:
        if all(_stands_for_others(cut[url]) for url in urls[:_WITNESSES]):
            cut[urls[0]] = replace(cut[urls[0]], twins=tuple(urls[_WITNESSES:]))
            twins.update(urls[_WITNESSES:])
    rest = [url for url in shapes if url not in cut and url not in twins]
    sample = rest[:: ceil(len(rest) / _SAMPLE)] if len(rest) > 2 * _SAMPLE else rest
    cut |= {page.url: page for page in cutter.each(pages, sample)}
    design = SampledDesign(pages, [cut[url] for url in sample], len(rest), len(twins))
    later = cutter.each(pages, [url for url in rest if url not in cut])
    cut |= {page.url: page for page in later if not design.takes(page)}
    moved = [cutter.moved(pages, old_url, url) for old_url, url in moves.addresses.items()]
    return moved + [cut[url] for url in sorted(cut)], design


def _stands_for_others(page: ChangedPage) -> bool:
    return not (page.event.forward or page.is_picked or any(part.is_content for part in page.parts))


@dataclass(frozen=True)
class _Cutter:
    """It needs nothing of the other pages, so workers can do its work."""

    layouts: Layouts
    moves: Moves

    def each(self, pages: Pages, urls: Iterable[str]) -> Iterator[ChangedPage]:
        """In the same order. Those that workers have read, they also cut."""
        ahead: deque[tuple[PageChange, Future[ChangedPage] | None]] = deque()
        for change in map(pages.change, urls):
            is_for_a_worker = isinstance(change.new, PackedDocument) and change.new.can_be_laid_out
            ahead.append((change, pool.submit(_Cutter.edited, change, shared=self) if is_for_a_worker else None))
            if len(ahead) > 8 * pool.size:
                yield self._awaited(*ahead.popleft())
        yield from (self._awaited(*each) for each in ahead)

    def _awaited(self, change: PageChange, job: Future[ChangedPage] | None) -> ChangedPage:
        try:
            return job.result() if job else self.edited(change)
        except Overrun:
            return self.edited(change, is_laid_out=False)

    def edited(self, change: PageChange, is_laid_out: bool = True) -> ChangedPage:
        assert change.old and change.new
        old, new = self.layouts.of(change, True), self.layouts.of(change)
        if not is_laid_out:
            old.is_laid_out = new.is_laid_out = False
        event = Event(Kind.EDITED, change.url, old.name, change.depth)
        if change.new.forward and not change.old.forward:
            edits = [Edit("\n".join(old.own_lines), ""), *(Edit("", line) for line in change.new.lines)]
            part = Part(Way.TEXT, [edit for edit in edits if edit.old or edit.new])
            return ChangedPage(replace(event, forward=change.new.forward), [part])
        if new.is_a_stub_of(old):
            notice = [line for line in new.own_lines if line not in old.own_lines]
            return self._cut(replace(event, summary=emptied(notice)), change, old, new)
        return self._cut(replace(event, name=new.name), change, old, new)

    def moved(self, pages: Pages, old_url: str, url: str) -> ChangedPage:
        """What differs between the page at its two addresses."""
        old, new, left = pages.layout(old_url, True), pages.layout(url), pages.layout(old_url)
        old_path, path = (f"<{each.removeprefix(origin_of(each))}" for each in (old_url, url))
        edits = pages.change(old_url).without_noise(diff(old.document, new.document))
        edits = [edit for edit in edits if edit.moved or edit.old.replace(old_path, path) != edit.new]
        change = replace(pages.change(url), old=old.document, edits=edits)
        known = {bare(line) for side in (old, new) for line in side.document.lines}
        said = [line for line in left.document.lines if bare(line) not in known and not left.document.forward]
        notice = (Edit("", "\n".join(said), page=old_url),) if said else ()  # what the old address says besides
        event = Event(Kind.MOVED, url, new.name if change.label else old.name, change.depth, old_url, shows=notice)
        return replace(self._cut(event, change, old, new), paired_anew=None)

    def _cut(self, event: Event, change: PageChange, old: Layout, new: Layout) -> ChangedPage:
        parts, edits = parts_of(change, old, new, self.moves.now)
        restyled, was = new.has_furniture and old.has_furniture and is_restyled(old, new, parts), old.document.values
        page = ChangedPage(
            event,
            with_elements(old, new, parts) if restyled else parts,
            new.document.title,
            old.name,
            new.name,
            value_changes={
                name: (was.get(name), now) for name, now in new.document.values.items() if was.get(name) != now
            },
            changed_headings=frozenset(new.document.headings.keys() ^ old.document.headings.keys()),
            is_picked=new.document.selected is not None,
            is_restyled=restyled,
            paired_anew=edits if any(part.is_content and part.way in MOVES for part in parts) else None,
        )
        return _with_its_listings(page, old, new) if page.entries else page


def _with_its_listings(page: ChangedPage, old: Layout, new: Layout) -> ChangedPage:
    own = [[entry for entry in side.entries if side.zones[entry.lead] is Zone.OWN] for side in (old, new)]
    words = Counter[str]()
    for entry in own[1]:
        words[entry.listing] += length(new.blocks[at].text for at in entry.lines)
    groups = Counter(listing for listing, _ in {(entry.listing, entry.group) for entry in own[1]})
    is_a_post = any(entry.key == page.key and new.blocks[entry.lead].rank for entry in new.entries)
    changed = {line for part in page.parts if part.way is not Way.JOINED or part.is_content for line in part.added}
    return replace(
        page,
        labels=frozenset(_labels(old, set()) | _labels(new, changed)),
        headings=frozenset(map(skeleton, new.document.headings.keys() - page.changed_headings)),
        is_paged=is_paged(page.key, old.document) or is_paged(page.key, new.document),
        own_words=length(new.own_lines),
        listed_words=words,
        indexes=frozenset(listing for listing, lists in groups.items() if lists > 2),
        listed_pages=0 if is_a_post else max(len({entry.key for entry in entries}) for entries in own),
    )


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
