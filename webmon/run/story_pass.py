"""Hands a run's judged pages to the stories. It is slow to import, and most runs have no need of it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from webmon.content.document import Document
from webmon.content.picture import Look
from webmon.content.technical import is_technical
from webmon.detect.comparing import without_noise
from webmon.detect.held import Held
from webmon.detect.outside import Archive
from webmon.detect.pages import Change, Page, Visit
from webmon.detect.reading import PageReader
from webmon.detect.rechecking import Flicker
from webmon.diff.edits import Edit
from webmon.diff.spots import Mute
from webmon.stories.appearance import with_looks
from webmon.stories.muting import Muting
from webmon.stories.plain import plain_stories
from webmon.stories.restless import History
from webmon.stories.site import PageChange
from webmon.stories.story import Told
from webmon.stories.technical import shared_stories
from webmon.stories.telling import tell


@dataclass
class StoryPass:
    """The site as the stories see it: the changed pages as they wait on disk, and the others as they are stored."""

    judged: Held[Page]
    reader: PageReader
    archive: Archive
    watched: Collection[str]
    was_out_of_reach: Callable[[Visit], bool]
    mutes: Sequence[Mute]
    restless: History
    run_number: int
    changed: set[str] = field(default_factory=set)
    _muting: Muting | None = None
    _told_apart: Mapping[str, list[Edit]] = field(default_factory=dict)  # by page: edits that have their story already

    def tell(self, urls: set[str], flickers: Collection[Flicker]) -> Told:
        counts, technical, looks = self._besides_the_text(urls)
        shared, self._told_apart = shared_stories(technical)
        muting = Muting(self.mutes)
        with_edits = (url for url in sorted(urls) if counts.get(url, -1) != len(self._told_apart.get(url, ())))
        self.changed = {url for url in with_edits if not muting.applies_to(url) or muting.examine(self.change(url))}
        self._muting = muting
        told = tell(self, self.restless, self.run_number, flickers)
        whole = {
            url: edits
            for url, edits in told.paired_anew.items()
            if not (url in muting.muted or url in self._told_apart)
        }
        return replace(
            told,
            stories=with_looks([*told.stories, *shared, *muting.stories()], looks),
            paired_anew=whole,
            mutes=muting.moved,
        )

    def _besides_the_text(
        self, urls: set[str]
    ) -> tuple[dict[str, int], dict[str, list[Edit]], dict[str, tuple[str, Look]]]:
        """By changed page: the number of its edits, those that are technical, and its title and look."""
        counts, technical, looks, filters = {}, {}, {}, self.reader.filters
        for page in map(self.judged.__getitem__, urls) if filters.technical or filters.screenshots else ():
            url, verdict = page.visit.url, page.verdict
            if verdict and verdict.change == Change.CHANGED and page.visit.known:
                counts[url] = len(verdict.edits)
                technical[url] = [
                    each
                    for each in verdict.edits
                    if filters.technical and each.is_field and is_technical(each.new or each.old)
                ]
                if verdict.look:
                    looks[url] = page.visit.known.title, verdict.look
        return counts, technical, looks

    def page_by_page(self, urls: set[str]) -> Told:
        verdicts = ((url, verdict) for url in sorted(urls) if (verdict := self.judged[url].verdict))
        pages = (
            (url, each.change, each.sample.document.title if each.sample.document else "", each.edits)
            for url, each in verdicts
        )
        return Told(plain_stories(pages), restless=self.restless)

    def change(self, url: str) -> PageChange:
        page = self.judged[url]
        assert page.verdict
        change, visit = page.verdict.change, page.visit
        old = page.difference.old if page.difference else self.reader.stored_document(visit) if visit.stored else None
        old = self.reader.with_places(old, visit.known) if old and visit.known else old
        new = None if change == Change.GONE else page.verdict.sample.document
        sifting: Callable[[list[Edit]], list[Edit]] = partial(without_noise, page) if visit.known else list
        is_late = not visit.known and self.was_out_of_reach(visit)
        edits = [each for each in page.verdict.edits if each not in self._told_apart.get(url, ())]
        found = PageChange(url, change, visit.depth, old, new, edits, sifting, is_late, label=visit.label)
        found.is_back, found.why_gone = visit.known is not None and not visit.stored, page.verdict.why_gone
        return self._muting.less_muted(found) if self._muting else found

    def stored(self, url: str) -> Document | None:
        known = self.archive.states([url]).get(url)
        return (
            self.reader.with_places(self.reader.stored_document(Visit(url, known.depth, known)), known)
            if known
            else None
        )
