"""Takes a run's pages one by one, and judges each at once or holds it until the whole site has been seen."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from webmon.content.challenge import SIGNED_OUT, has_been_signed_out
from webmon.content.document import Document
from webmon.content.extraction.scans import UNREAD, tesseract
from webmon.content.fields import field_lines
from webmon.content.html.hints import framed_address, is_drawn_by_script
from webmon.content.html.walls import wall_of
from webmon.content.urls import likeness
from webmon.detect.comparing import HomePages, compare, compare_soon
from webmon.detect.health import SiteHealth
from webmon.detect.held import Held
from webmon.detect.outside import Redirects
from webmon.detect.pages import Page, PageState, State, Verdict
from webmon.detect.reading import PageReader
from webmon.detect.verdicts import Judge
from webmon.runtime.workers.process import Overrun

if TYPE_CHECKING:
    from webmon.detect.looks import Looks

_NOTHING = Document([]).checksum


@dataclass(frozen=True)
class Circumstances:
    is_baseline: bool = False
    has_hooks: bool = False
    signs_in: bool = False  # by a form, and so knows whether that worked
    has_session: Callable[[], bool] = bool  # the site can tell our requests from others'


class Detector:
    """A page that differs is held as a candidate, because an outage or a site-wide edit shows only on the whole site."""

    def __init__(
        self,
        reader: PageReader,
        judge: Judge,
        health: SiteHealth,
        homes: HomePages,
        redirects: Redirects,
        circumstances: Circumstances,
        folder: Path,
        looks: "Looks | None" = None,
    ) -> None:
        self._reader, self._judge, self._health = reader, judge, health
        self._homes, self._redirects, self._circumstances = homes, redirects, circumstances
        self.candidates, self._looks = Held[Page](folder), looks
        self.flickers = judge.flickers
        self._newcomers: dict[str, list[str]] = {}  # by likeness
        self._respelled: list[PageState] = []
        self._selections: set[bool | None] = set()
        self.unread_scans = 0
        self.shells = 0  # pages that have nothing of their own but scripts
        self.wall: str | None = None  # what stands in the start page's place; None if that page was not read
        self.frames: dict[str, str] = {}  # by page: the address that it is little but a frame for

    async def verdict(self, page: Page, checksum: str | None) -> Verdict | None:
        """Gives the page's verdict, or None if the page is now held. `checksum` is that of its content."""
        if page.verdict:
            return page.verdict
        if await self._holds(page, checksum):
            page.was_held = True
            self.candidates[page.visit.url] = page
            return None
        return await self.judge(page)

    async def judge(self, page: Page) -> Verdict:
        verdict = await self._judge.judge(page)
        return await self._looks.examine(page, verdict) if self._looks else verdict

    def close(self) -> None:
        self.candidates.close()

    async def _holds(self, page: Page, checksum: str | None) -> bool:
        visit, sample = page.visit, page.sample
        if visit.is_start and sample.capture:
            self._homes.add(sample.capture)
        if visit.stored and visit.stored.state == State.LIVE and self._redirects.is_respelled(visit.url):
            self._respelled.append(visit.stored)
            visit.known = None
        if self._differs(page, checksum):
            try:
                page.difference = await compare_soon(visit, self._reader.stored_version(visit, sample), sample)
            except Overrun as error:
                sample.error, sample.document = f"the page cannot be compared: it {error}", None
        self._examine(page)
        if sample.error:
            must_wait = sample.is_missing and visit.stored is not None
        elif visit.stored:
            looks_different = sample.picture is not None and sample.picture.digest != visit.stored.picture
            must_wait = sample.is_alias or looks_different or bool(page.difference and page.difference.edits)
        else:
            # A site may note the invented address in its session, so with a session that is asked for last.
            must_wait = sample.is_alias or not self._circumstances.is_baseline or self._circumstances.has_session()
            if must_wait and not sample.is_alias and not visit.known:
                self._newcomers.setdefault(likeness(visit.url), []).append(visit.url)
        return must_wait or page.depth_is_open

    @staticmethod
    def _differs(page: Page, checksum: str | None) -> bool:
        stored, sample = page.visit.stored, page.sample
        return bool(stored and sample.document and not sample.error and checksum != stored.signature)

    def _examine(self, page: Page) -> None:
        visit, sample = page.visit, page.sample
        stored, document, shows_it = visit.stored, sample.document, visit.is_start and not self._circumstances.signs_in
        if page.difference and has_been_signed_out(page.difference.old, page.difference.new, shows_it):
            sample.error, sample.document, page.difference = SIGNED_OUT, None, None
        if document and sample.capture and (not stored or stored.reading_key != self._reader.key or page.difference):
            if sample.capture.head.startswith(b"%PDF-") and not tesseract():
                self.unread_scans += any(line.startswith(UNREAD) for line in document.lines)
            if framed := framed_address(sample.capture, document):
                self.frames[visit.url] = framed
            elif not self._reader.filters.render:
                self.shells += is_drawn_by_script(sample.capture, document)
        if visit.is_start and document and sample.capture and not (sample.error or sample.forward):
            self.wall = wall_of(sample.capture, document, self._reader.filters.render)
        if not sample.error and not sample.forward:
            self._selections.add(document.selected if document else bool(stored and stored.signature != _NOTHING))
        self._health.add(page, self._redirects.newly_leads_home(visit, sample))

    @property
    def selects_nothing(self) -> bool:
        return bool(self._reader.filters.select) and True not in self._selections

    def pass_on_respelled(self) -> None:
        """Hands on the history of each page that now redirects to another spelling of itself."""
        for known in self._respelled:
            self.pass_on(known, known.url)

    def pass_on(self, known: PageState, address: str) -> bool:
        """Gives a stored page to the one new page that is like `address`, so that a move to https is no news."""
        heirs = self._newcomers.get(likeness(address), [])
        if len(heirs) != 1:
            return False
        page = self.candidates.pop(heirs.pop())
        page.visit.known = known
        page.visit.old_fields = field_lines(known.results.values) if self._circumstances.has_hooks else None
        if self._differs(page, page.sample.document.checksum if page.sample.document else None):
            page.difference = compare(page.visit, self._reader.stored_document(page.visit, page.sample), page.sample)
        self._examine(page)
        self.candidates[page.visit.url] = page
        return True

    def is_mere_alias(self, page: Page) -> bool:
        """A redirect within the site is no page of its own, until it leads somewhere else than it did."""
        visit, sample = page.visit, page.sample
        if not sample.is_alias or self._redirects.loops(visit.url):
            return False
        if visit.known and visit.known.state == State.GONE:
            return not (visit.known.memory.not_found or self._redirects.leads_home(visit, sample.forward))
        return not (page.difference and page.difference.edits)
