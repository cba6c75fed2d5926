"""Lays out a changed page and cuts it into parts. It needs nothing of the other pages, so workers can do it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace

from webmon.content.packed import PackedDocument
from webmon.content.urls import origin_of
from webmon.diff.edits import Edit, diff
from webmon.diff.listings import Way
from webmon.runtime.workers.pool import pool
from webmon.runtime.workers.process import Overrun
from webmon.stories.headlines import emptied
from webmon.stories.inputs import PageChange
from webmon.stories.layout import Layout
from webmon.stories.pages import EditedPage, Layouts, Pages
from webmon.stories.parts import MOVES, Part, parts_of
from webmon.stories.restyled_markup import mark_niches
from webmon.stories.rules.redesign import is_restyled
from webmon.stories.story import Kind
from webmon.stories.template import can_be_laid_out


@dataclass(frozen=True)
class Cutter:
    layouts: Layouts
    moved: Callable[[str], str]  # gives a `link_key` as it would now be

    def edited_pages(self, changes: Iterable[PageChange]) -> Iterator[EditedPage]:
        """In the same order. Those that workers have read, they also cut."""
        ahead: deque[tuple[PageChange, Future[EditedPage] | None]] = deque()
        for change in changes:
            is_for_a_worker = isinstance(change.new, PackedDocument) and can_be_laid_out(change.new)
            ahead.append((change, pool.submit(Cutter.edited, change, shared=self) if is_for_a_worker else None))
            if len(ahead) > 8 * pool.size:
                yield self._awaited(*ahead.popleft())
        yield from (self._awaited(*each) for each in ahead)

    def _awaited(self, change: PageChange, job: Future[EditedPage] | None) -> EditedPage:
        try:
            return job.result() if job else self.edited(change)
        except Overrun:
            return self.edited(change, is_laid_out=False)

    def edited(self, change: PageChange, is_laid_out: bool = True) -> EditedPage:
        assert change.new
        old, new = self.layouts.of(change, True), self.layouts.of(change)
        if not is_laid_out:
            old.is_laid_out = new.is_laid_out = False
        if change.new.forward and change.old and not change.old.forward:
            return _redirected(change, old)
        page = self._cut(change, old, new)
        if new.is_a_stub_of(old):
            page.draft.name = old.name
            page.draft.summary = emptied([line for line in new.own_lines if line not in old.own_lines])
        return page

    def moved_page(self, pages: Pages, old_url: str, url: str) -> EditedPage:
        """What differs between the page at its two addresses."""
        old, new = pages.layout(old_url, True), pages.layout(url)
        change = replace(pages.change(url), old=old.document)
        change.edits = pages.change(old_url).without_noise(diff(old.document, new.document))
        old_path, path = (f"<{each.removeprefix(origin_of(each))}" for each in (old_url, url))
        change.edits = [edit for edit in change.edits if edit.moved or edit.old.replace(old_path, path) != edit.new]
        page = self._cut(change, old, new)
        page.draft.kind, page.draft.old_url, page.draft.name, page.paired_anew = Kind.MOVED, old_url, old.name, None
        if (left := pages.layout(old_url)).is_a_stub_of(old):
            page.draft.show(old_url, Edit("", "\n".join(left.own_lines)))
        return page

    def _cut(self, change: PageChange, old: Layout, new: Layout) -> EditedPage:
        parts, edits = parts_of(change, old, new, self.moved)
        page = EditedPage.of(change, old, new, parts)
        if any(part.is_content and part.way in MOVES for part in parts):
            page.paired_anew = edits
        page.is_restyled = new.has_furniture and old.has_furniture and is_restyled(old, new, parts)
        if page.is_restyled:
            mark_niches(old, new, parts)
        return page


def _redirected(change: PageChange, old: Layout) -> EditedPage:
    assert change.new and change.new.forward
    edits = [Edit("\n".join(old.own_lines), ""), *(Edit("", line) for line in change.new.lines)]
    page = EditedPage.of(change, old, old, [Part(Way.TEXT, [edit for edit in edits if edit.old or edit.new])])
    page.draft.forward = change.new.forward
    return page
