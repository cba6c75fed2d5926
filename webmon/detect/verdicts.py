"""Gives each page its verdict."""

from collections.abc import Callable
from dataclasses import replace

from webmon.content.challenge import CHALLENGE, is_captcha_in_place_of
from webmon.content.document import Document
from webmon.content.filters import Filters
from webmon.content.kinds import is_html
from webmon.content.readers import read_stored
from webmon.detect.comparing import HomePages, compare
from webmon.detect.health import SiteHealth
from webmon.detect.memory import NO_MEMORY
from webmon.detect.not_found import NotFoundProbe, whole_document
from webmon.detect.outage import (
    fingerprints,
    has_an_end_tag,
    has_collapsed,
    is_a_notice,
    is_hollow,
    is_mostly_kept,
    lacks_its_tail,
    loses_a_line,
    what_it_says,
)
from webmon.detect.outside import LiveSite, Redirects
from webmon.detect.page_values import value_name
from webmon.detect.pages import Change, Difference, Framing, Page, PageState, Sample, Verdict, Visit
from webmon.detect.reading import PageReader
from webmon.detect.rechecking import MOST_EXTRA_REQUESTS, Rechecker
from webmon.diff.edits import Edit

_NOT_FOUND = "broken link: the site's not-found page"
_MOST_NOISE = 50  # entries kept for a page
_MOST_HABITS = 100
_MOST_SECOND_LOOKS = 25  # in a signed-in baseline


class Judge:
    """`was_there_before` tells an unstored page that is no news."""

    def __init__(
        self,
        site: LiveSite,
        reader: PageReader,
        health: SiteHealth,
        probe: NotFoundProbe,
        homes: HomePages,
        redirects: Redirects,
        rechecker: Rechecker,
        is_baseline: bool,
        was_there_before: Callable[[str, Document], bool],
    ) -> None:
        self._site, self._reader, self._health = site, reader, health
        self._probe, self._homes, self._redirects = probe, homes, redirects
        self._is_baseline, self._was_there_before = is_baseline, was_there_before
        self._rechecker, self.flickers = rechecker, rechecker.flickers
        self._second_looks = _MOST_SECOND_LOOKS * (reader.filters.signed_in and not reader.filters.render)

    async def judge(self, page: Page) -> Verdict:
        visit, sample = page.visit, page.sample
        difference, budget = page.difference, MOST_EXTRA_REQUESTS
        if page.was_held and self._health.why_down:
            junk = difference is not None and has_collapsed(difference.old, difference.new)
            return _error(sample, sample.error or f"the site is down: {self._health.why_down}", suspect=junk)
        if sample.is_missing and visit.stored:
            sample, budget = await self._site.ask_again(visit), budget - 1
            if sample.is_missing:
                return self._gone(visit, sample)
            if not sample.error:
                difference = page.difference = compare(visit, self._reader.stored_document(visit, sample), sample)
        if sample.error:
            return _error(
                sample, f"broken link: {sample.error}" if sample.is_missing and not visit.is_start else sample.error
            )
        if sample.document and sample.document.unfit:
            return _error(sample, sample.document.unfit)
        if sample.is_alias and self._redirects.loops(visit.url):
            return _error(sample, "the page redirects in a loop")
        if not visit.stored:
            return await self._newcomer(page, sample)
        if not (difference and difference.edits) or self._is_only_read_further(visit.stored, sample, difference):
            return Verdict(Change.UNCHANGED, sample)
        return await self._not_the_page(visit, sample, difference) or await self._differing(
            page, sample, difference, budget
        )

    def _is_only_read_further(self, stored: PageState, sample: Sample, difference: Difference) -> bool:
        """An earlier webmon stopped at a redirect to another host, and did not scroll."""
        if sample.plain:
            return read_stored(sample.plain, self._reader.filters).page_lines == difference.old.page_lines
        return sample.is_handed_out and bool(stored.forward) and stored.reading_key != self._reader.key

    async def _newcomer(self, page: Page, sample: Sample) -> Verdict:
        visit = page.visit
        assert sample.document
        if visit.known:  # it was gone
            if self._redirects.leads_home(visit, sample.forward):
                return _error(sample, "broken link: it redirects to the home page")
            as_it_went = visit.known.memory.not_found == fingerprints(visit.url, sample.document)[0]
            if as_it_went or await self._says_not_found(visit, sample):
                return _error(sample, _NOT_FOUND)
        elif self._is_baseline:
            if not (visit.is_start or visit.is_elsewhere) and await self._probe.learn(visit.url):
                self._probe.observe(sample.document)
            sample = await self._as_our_visits_left_it(visit, sample)
        elif self._probe.is_worth_asking or self._health.is_new_target(visit.url):
            not_found = await self._says_not_found(visit, sample)
            if not_found or self._probe.redirects_to == visit.url:
                return _error(sample, _NOT_FOUND)
        assert sample.document
        if not (visit.known or self._is_baseline) and self._was_there_before(visit.url, sample.document):
            return Verdict(Change.UNCHANGED, sample)
        memory = replace(visit.known.memory if visit.known else NO_MEMORY, not_found=None)
        text = "" if self._is_baseline else "\n".join(sample.document.lines)
        return Verdict(Change.NEW, sample, [Edit("", text)] if text else [], memory=memory)

    async def _as_our_visits_left_it(self, visit: Visit, sample: Sample) -> Sample:
        """A site may show a member what they have looked at, which the pages that were read first did not yet have."""
        assert sample.capture and sample.document
        if not self._second_looks or visit.depth > 1 or sample.forward or not is_html(sample.capture.media_type):
            return sample
        self._second_looks -= 1
        again = await self._site.ask_again(visit, sample)
        if again.document is None or again.error or again.forward or has_collapsed(sample.document, again.document):
            return sample
        return again

    async def _not_the_page(self, visit: Visit, sample: Sample, difference: Difference) -> Verdict | None:
        assert visit.known and sample.capture
        old, new = difference.old, difference.new
        if self._redirects.newly_leads_home(visit, sample):
            return self._gone(visit, sample)
        if is_captcha_in_place_of(old, sample.capture, new):
            return _error(sample, CHALLENGE)
        junk = ""
        if (has_collapsed(old, new) or (not visit.is_start and self._is_hollow(difference))) and not is_a_notice(
            old, new
        ):
            junk = "the page has next to nothing on it"
        elif self._health.is_shared(difference.fingerprints[0]):
            junk = "several pages give this same page"
        elif sample.framing != Framing.PROVEN and self._breaks_off(visit.known, sample, difference):
            junk = "the page breaks off before its end"
        if not visit.is_start and loses_a_line(difference.edits) and await self._says_not_found(visit, sample):
            if self._probe.is_familiar or visit.known.suspect or not junk:
                return self._gone(visit, sample, not_found=fingerprints(visit.url, new)[0])
        elif old.selected and new.selected is False:
            return _error(sample, f"select no longer matches: {', '.join(self._reader.filters.select)}")
        if junk and not visit.known.suspect:
            return _error(sample, f"{junk}{what_it_says(old, new)}; it counts as changed if it stays so", suspect=True)
        return None

    def _breaks_off(self, known: PageState, sample: Sample, difference: Difference) -> bool:
        assert sample.capture
        if not any(edit.old for edit in difference.edits):
            return False
        old = self._reader.stored_capture(known)
        if has_an_end_tag(old.body):
            return not has_an_end_tag(sample.capture.body) and len(sample.capture.body) < len(old.body)
        return sample.framing == Framing.UNMARKED and lacks_its_tail(old.body, sample.capture.body)

    def _is_hollow(self, difference: Difference) -> bool:
        if difference.new.size >= difference.old.size:
            return False
        return is_hollow(
            difference.old, difference.new, {line for home in self._homes.documents for line in home.lines}
        )

    async def _says_not_found(self, visit: Visit, sample: Sample) -> bool:
        page = None if visit.is_elsewhere else await self._probe.learn(visit.url)
        if page is None:
            return False
        new = whole_document(sample)
        if not visit.stored:
            return page.matches(new)
        old = read_stored(self._reader.stored_capture(visit.stored), Filters())
        if page.matches(old) or is_mostly_kept(old, new, self._homes.documents):
            return False
        return page.matches(new) or page.has_replaced(old, new, self._homes.documents)

    async def _differing(self, page: Page, sample: Sample, difference: Difference, budget: int) -> Verdict:
        assert page.visit.known
        sample, sifted = await self._rechecker.sift(page, sample, difference, budget)
        if difference.new.named:  # what a value picks is never noise
            latest = difference if sample.document is difference.new else compare(page.visit, difference.old, sample)
            picked = [edit for edit in latest.edits if value_name(edit) in latest.new.named]
            sifted.edits = [edit for edit in sifted.edits if value_name(edit) not in latest.new.named] + picked
        remembered = page.visit.known.memory
        habits = [*remembered.habits]
        habits += sorted(sifted.habits.difference(habits))[:_MOST_HABITS]
        return Verdict(
            Change.CHANGED if sifted.edits else Change.UNCHANGED,
            sample,
            sifted.edits,
            sifted.noise[:_MOST_NOISE],
            memory=replace(remembered, habits=habits[-_MOST_HABITS:]),
        )

    def _gone(self, visit: Visit, sample: Sample, not_found: str | None = None) -> Verdict:
        assert visit.known
        memory = replace(visit.known.memory, not_found=not_found)
        text = "\n".join(self._reader.stored_document(visit).lines)
        why = "it now gives the site's not-found page" if not_found else "it now redirects to the home page"
        why = f"it answers {sample.error}" if sample.is_missing else why
        return Verdict(Change.GONE, sample, [Edit(text, "")] if text else [], memory=memory, why_gone=why)


def _error(sample: Sample, why: str, suspect: bool = False) -> Verdict:
    return Verdict(Change.ERROR, sample, error=why, suspect=suspect)
