"""The one pass over a run's changes. Its stories are stored, and every report, message and screen reads them."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from webmon.content.document import Document
from webmon.content.picture import Look
from webmon.content.technical import is_technical
from webmon.detect.comparing import without_noise
from webmon.detect.held import Held
from webmon.detect.memory import SiteMemory
from webmon.detect.outside import Archive
from webmon.detect.pages import Change, Page, Visit
from webmon.detect.reading import PageReader
from webmon.diff.edits import Edit
from webmon.diff.spots import Mute
from webmon.stories.site import PageChange
from webmon.stories.story import Story, Told

if TYPE_CHECKING:
    from webmon.stories.muting import Muting

logger = logging.getLogger(__name__)


@dataclass
class RunPages:
    """The site as the stories see it: the changed pages as they wait on disk, and the others as they are stored."""

    held: Held[Page]
    reader: PageReader
    archive: Archive
    watched: Collection[str]
    was_out_of_reach: Callable[[Visit], bool]
    mutes: Callable[[], Sequence[Mute]] = tuple
    changed: set[str] = field(default_factory=set)
    muting: "Muting | None" = None
    told_apart: dict[str, list[Edit]] = field(default_factory=dict)  # by page: edits that have their story already

    def change(self, url: str) -> PageChange:
        page = self.held[url]
        assert page.verdict
        change, visit = page.verdict.change, page.visit
        old = page.difference.old if page.difference else self.reader.stored_document(visit) if visit.stored else None
        old = self.reader.with_places(old, visit.known) if old and visit.known else old
        new = None if change == Change.GONE else page.verdict.sample.document
        sifting: Callable[[list[Edit]], list[Edit]] = partial(without_noise, page) if visit.known else list
        is_late = not visit.known and self.was_out_of_reach(visit)
        edits = [each for each in page.verdict.edits if each not in self.told_apart.get(url, ())]
        found = PageChange(url, change, visit.depth, old, new, edits, sifting, is_late)
        found.is_back, found.why_gone = visit.known is not None and not visit.stored, page.verdict.why_gone
        return self.muting.less_muted(found) if self.muting else found

    def stored(self, url: str) -> Document | None:
        known = self.archive.states([url]).get(url)
        return (
            self.reader.with_places(self.reader.stored_document(Visit(url, known.depth, known)), known)
            if known
            else None
        )


class SitePass:
    """Holds each page that is new, changed or gone until all have their verdicts, since only then is its story known."""

    def __init__(self, site: RunPages, memory: SiteMemory, is_whole: bool) -> None:
        self._site, self._held, self._memory = site, site.held, memory
        self._is_whole = is_whole
        self.waiting: set[str] = set()
        self._told: Told | None = Told([], restless=memory.restless)
        # A place that has come to rest is told though no page has changed.
        self._told_of: set[str] | None = None if is_whole and memory.restless else set()
        self._by_page: dict[str, Story] = {}
        self._counts: dict[str, int] = {}  # of each changed page's edits
        self._technical: dict[str, list[Edit]] = {}
        self._looks: dict[str, tuple[str, Look]] = {}  # with the page's title

    def hold(self, page: Page) -> None:
        url, verdict = page.visit.url, page.verdict
        self._held[url] = page
        self.waiting.add(url)
        if verdict and verdict.change == Change.CHANGED and page.visit.known:
            self._counts[url] = len(verdict.edits)
            if technical := [each for each in verdict.edits if each.is_field and is_technical(each.new or each.old)]:
                self._technical[url] = technical
            if verdict.look:
                self._looks[url] = page.visit.known.title, verdict.look

    def make(self) -> list[str]:
        """Works the stories out, and gives the pages that may now go on."""
        told = self.told(set(self._held))
        stories = told.stories[::-1] if told else []
        # A page goes by its own news, or else by the first story that it shows in.
        self._by_page = {url: story for story in stories for url in story.pages}
        self._by_page |= {url: story for story in stories if not story.minor for url in (story.url, story.old_url)}
        return sorted(self.waiting)

    def release(self, url: str) -> Page:
        self.waiting.remove(url)
        page = self._held[url]
        assert page.verdict
        verdict = replace(page.verdict)  # the stories may have to be worked out again, from the page as it was held
        if story := self._by_page.get(url):
            verdict.story, verdict.is_minor = story.headline, story.minor
        if self._told and url in self._told.paired_anew:
            verdict.edits = self._told.paired_anew[url]
        return replace(page, verdict=verdict)

    def told(self, urls: set[str]) -> Told | None:
        """The stories of these pages: a pipeline may have overruled some. None if they could not be worked out."""
        if urls != self._told_of:
            self._told_of = urls
            try:
                self._told = self._tell(urls)
            except (ArithmeticError, AssertionError, LookupError, RecursionError, StopIteration, ValueError):
                logger.exception("A fault in webmon. This run's changes are told page by page.")
                self._told = None
        return self._told

    def _tell(self, urls: set[str]) -> Told:
        from webmon.stories.appearance import with_looks
        from webmon.stories.muting import Muting  # these are slow to import, and most runs have no change
        from webmon.stories.technical import shared_stories
        from webmon.stories.telling import tell

        site, muting = self._site, Muting(self._site.mutes())
        technical = {
            url: edits for url, edits in self._technical.items() if url in urls and site.reader.filters.technical
        }
        site.muting, (shared, site.told_apart) = None, shared_stories(technical)
        with_edits = (url for url in sorted(urls) if self._counts.get(url) != len(site.told_apart.get(url, ())))
        site.changed = {url for url in with_edits if not muting.applies_to(url) or muting.examine(site.change(url))}
        site.muting = muting
        told = tell(site, self._memory.restless, self._memory.runs + self._is_whole)
        looks = {url: look for url, look in self._looks.items() if url in urls}
        stories = with_looks([*told.stories, *shared, *muting.stories()], looks)
        whole = {
            url: edits for url, edits in told.paired_anew.items() if not (url in muting.muted or url in site.told_apart)
        }
        return replace(told, stories=stories, paired_anew=whole, mutes=muting.moved)

    def close(self) -> None:
        self._held.close()
