"""Gives each page its verdict."""

from functools import partial

from webmon.compare.edits import Edit
from webmon.compare.outage import fingerprints, has_collapsed, is_hollow, loses_a_line
from webmon.compare.restless import as_option, quieting_rule, track
from webmon.content.challenge import is_captcha_in_place_of
from webmon.content.filters import Filters
from webmon.content.locate import selector_for
from webmon.content.reader import read_stored
from webmon.run.asking import MOST_EXTRA_REQUESTS, Asker
from webmon.run.fresh_links import FreshLinks
from webmon.run.not_found import NotFoundProbe, whole_document
from webmon.run.pages import Difference, Page, Sample, Verdict, Visit
from webmon.run.sampler import CHALLENGE, Sampler
from webmon.run.site import SiteRun
from webmon.store.rows import Change

_NOT_FOUND = "broken link: the site's not-found page"
_MOST_NOISE = 50  # entries kept for a page
_MOST_HABITS = 100


class Judge:
    def __init__(self, run: SiteRun, sampler: Sampler) -> None:
        self._run = run
        self._sampler = sampler
        self._asker = Asker(run, sampler)
        self.probe = NotFoundProbe(run, sampler)
        self.fresh_links = FreshLinks(run, sampler)

    async def judge(self, page: Page) -> Verdict:
        run, visit, sample = self._run, page.visit, page.sample
        difference, budget = page.difference, MOST_EXTRA_REQUESTS
        if page.was_held and run.why_down:
            junk = difference is not None and has_collapsed(difference.old, difference.new)
            return _error(sample, sample.error or f"the site is down: {run.why_down}", suspect=junk)
        if sample.is_missing and visit.stored:
            sample, budget = await self._sampler.ask_again(run, visit), budget - 1
            if sample.is_missing:
                return self._gone(visit, sample)
            if not sample.error:
                run.follow(visit, sample)
                difference = page.difference = run.compare(visit, run.stored_document(visit), sample)
        if sample.error:
            return _error(
                sample, f"broken link: {sample.error}" if sample.is_missing and not visit.is_start else sample.error
            )
        if sample.is_alias and run.route.loops(visit.url):
            return _error(sample, "the page redirects in a loop")
        if not visit.stored:
            return await self._newcomer(page, sample)
        if not (difference and difference.edits):
            return Verdict(Change.UNCHANGED, sample)
        return await self._not_the_page(visit, sample, difference) or await self._differing(
            page, sample, difference, budget
        )

    async def _newcomer(self, page: Page, sample: Sample) -> Verdict:
        run, visit = self._run, page.visit
        assert sample.document
        if visit.known:  # it was gone
            if run.route.leads_home(visit, sample.forward):
                return _error(sample, "broken link: it redirects to the home page")
            as_it_went = (visit.known.memory or {}).get("not_found") == fingerprints(visit.url, sample.document)[0]
            if as_it_went or await self._says_not_found(visit, sample):
                return _error(sample, _NOT_FOUND)
        elif run.staging.baseline:
            if not visit.is_start and await self.probe.learn(visit.url):
                self.probe.observe(sample.document)
        elif self.probe.is_worth_asking or run.survey.is_new_target(visit.url):
            not_found = await self._says_not_found(visit, sample)
            if not_found or self.probe.redirects_to == visit.url:
                return _error(sample, _NOT_FOUND)
        if not (visit.known or run.staging.baseline) and run.was_there_before(visit.url, sample.document):
            return Verdict(Change.UNCHANGED, sample)
        text = "" if run.staging.baseline else "\n".join(sample.document.lines)
        return Verdict(Change.NEW, sample, [Edit("", text)] if text else [], memory={"not_found": None})

    async def _not_the_page(self, visit: Visit, sample: Sample, difference: Difference) -> Verdict | None:
        assert visit.known and sample.capture
        run, old, new = self._run, difference.old, difference.new
        if run.route.newly_leads_home(visit, sample):
            return self._gone(visit, sample)
        if is_captcha_in_place_of(old, sample.capture, new):
            return _error(sample, CHALLENGE)
        junk = ""
        if has_collapsed(old, new) or (not visit.is_start and self._is_hollow(difference)):
            junk = "the page has next to nothing on it"
        elif run.survey.is_shared(fingerprints(visit.url, new)):
            junk = "several pages give this same page"
        if not visit.is_start and loses_a_line(difference.edits) and await self._says_not_found(visit, sample):
            if self.probe.is_familiar or visit.known.suspect or not junk:
                return self._gone(visit, sample, not_found=fingerprints(visit.url, new)[0])
        elif old.selected and new.selected is False:
            return _error(sample, f"select no longer matches: {', '.join(run.arguments.filters.select)}")
        if junk and not visit.known.suspect:
            return _error(sample, f"{junk}; it counts as changed if it stays so", suspect=True)
        return None

    def _is_hollow(self, difference: Difference) -> bool:
        if difference.new.size >= difference.old.size:
            return False
        return is_hollow(difference.old, difference.new, {line for home in self._run.home_pages for line in home.lines})

    async def _says_not_found(self, visit: Visit, sample: Sample) -> bool:
        page = await self.probe.learn(visit.url)
        if page is None:
            return False
        new = whole_document(sample)
        if not visit.stored:
            return page.matches(new)
        old = read_stored(self._run.staging.capture(visit.stored), Filters())
        return not page.matches(old) and (page.matches(new) or page.has_replaced(old, new, self._run.home_pages))

    async def _differing(self, page: Page, sample: Sample, difference: Difference, budget: int) -> Verdict:
        assert page.visit.known
        sample, sifted = await self._asker.sift(page, sample, difference, budget)
        remembered = page.visit.known.memory or {}
        habits = [*remembered.get("habits", ())]
        habits += sorted(sifted.habits.difference(habits))[:_MOST_HABITS]
        restless, history = track(sifted.edits, remembered.get("differed", {}), self._run.number)
        if difference.new.selected is None and difference.new.opaque_size is None and sample.capture:
            for edit in restless:
                edit.rule = as_option(*quieting_rule(edit, partial(selector_for, sample.capture)))
        return Verdict(
            Change.CHANGED if sifted.edits else Change.UNCHANGED,
            sample,
            sifted.edits,
            sifted.noise[:_MOST_NOISE],
            memory={"habits": habits[-_MOST_HABITS:], "differed": history},
        )

    def _gone(self, visit: Visit, sample: Sample, not_found: str | None = None) -> Verdict:
        text = "\n".join(self._run.stored_document(visit).lines)
        return Verdict(Change.GONE, sample, [Edit(text, "")] if text else [], memory={"not_found": not_found})


def _error(sample: Sample, why: str, suspect: bool = False) -> Verdict:
    return Verdict(Change.ERROR, sample, error=why, suspect=suspect)
