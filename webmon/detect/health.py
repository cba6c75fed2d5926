"""What only the whole site can tell: is it down, is this junk, is this edit on every page?"""

from collections import Counter
from dataclasses import dataclass

from webmon.content.challenge import SIGNED_OUT
from webmon.detect.outage import has_collapsed, what_it_says
from webmon.detect.pages import Page, State
from webmon.detect.sitewide import SITEWIDE_PAGES, Tally
from webmon.diff.places import Signer
from webmon.noise.rule import Doubt
from webmon.noise.sifting import habit, sift_by_rules

_TWINS = 3  # pages that were different and are now the same


@dataclass(frozen=True)
class _FrontPage:
    """The start page or one of its links."""

    is_start: bool
    known: bool
    failure: str  # why it cannot be taken as the page; empty if it can
    answered: bool  # the server gave its word on this page, be it only "not found"
    marks: tuple[str, ...]  # its fingerprints, if it differs
    leads_home: bool


class SiteHealth:
    def __init__(self) -> None:
        self.why_down = ""  # empty unless the site has been found to be down
        self.tally = Tally()  # of the edits as first seen, so that one on every page is not asked about on each
        self._front: dict[str, _FrontPage] = {}
        self._any_unchanged = False
        self._known_pages = 0
        self._in_its_place = ""  # what the start page now says
        self._were: dict[str, tuple[str, ...]] = {}  # by fingerprint: some of what those pages were before
        self._copies: Counter[str] = Counter()
        self._targets: dict[
            str, tuple[str, ...]
        ] = {}  # of temporary redirects: the fingerprints of those that lead there
        self._dates: Counter[str] = Counter()

    def add(self, page: Page, leads_home: bool) -> None:
        visit, sample, difference = page.visit, page.sample, page.difference
        if visit.is_elsewhere:
            return
        known = visit.stored is not None and visit.stored.state != State.ALIAS
        self._known_pages += known
        failure = sample.error
        marks: tuple[str, ...] = ()
        if difference and difference.edits:
            if visit.is_start:
                self._in_its_place = what_it_says(difference.old, difference.new)
            signer = Signer(visit.url, difference.new.title)
            self.tally.add(signer, sift_by_rules(difference.edits, difference.marks, ()).edits)
            self._dates.update(set(self._date_keys(page).values()))
            if difference.old.selected and not difference.new.selected:
                failure = "select no longer matches"
            elif has_collapsed(difference.old, difference.new) and not (visit.known and visit.known.suspect):
                failure = "the page has next to nothing on it"
            if difference.new.selected is None and sample.status not in (301, 308) and not leads_home:
                marks = difference.fingerprints[0]
                for mark, was in zip(*difference.fingerprints, strict=True):
                    self._copies[mark] += was != mark
                    if was not in (mark, *(were := self._were.get(mark, ()))):
                        self._were[mark] = (*were, was)[:_TWINS]
                if difference.new.forward:
                    self._targets[difference.new.forward] = marks
        if visit.depth > 1 or (sample.is_alias and not (known and difference)):
            return
        if known and not failure and not (difference and difference.edits):
            self._any_unchanged = True
        elif not self._any_unchanged or visit.is_start:
            answered = not sample.error or (sample.is_missing and visit.known is not None)
            self._front[visit.url] = _FrontPage(visit.is_start, known, failure, answered, marks, leads_home)

    def is_new_target(self, url: str) -> bool:
        """Whether a known page has begun to redirect here, for the time being."""
        return url in self._targets

    def is_shared(self, marks: tuple[str, ...]) -> bool:
        """Whether pages that used to differ from each other now all give this."""
        return any(map(self._is_shared, marks))

    def _is_shared(self, mark: str) -> bool:
        were = len(self._were.get(mark, ()))
        nearly_all = self._copies[mark] >= max(self._known_pages - 1, min(self._known_pages, _TWINS))
        return were >= _TWINS or (were > 1 and nearly_all)

    @property
    def nothing_answers(self) -> bool:
        return (
            not self._any_unchanged and len(self._front) > 1 and all(not each.answered for each in self._front.values())
        )

    def conclude(self) -> None:
        """Decides whether the site is down, once every page has been added."""
        why = self._why_down()
        self.why_down = why and why + self._in_its_place

    def _why_down(self) -> str:
        starts = [each for each in self._front.values() if each.is_start]
        if any(each.failure == SIGNED_OUT for each in starts):
            return SIGNED_OUT
        if any(self._is_maintenance(mark) for each in starts for mark in each.marks):
            return "its pages all give the same page"
        known = [each for each in self._front.values() if each.known]
        if self._any_unchanged or not starts:
            return ""
        if len(known) <= 1 and all(each.answered for each in starts):  # a site of one page
            return ""
        inner = [each for each in known if not each.is_start]
        if len(inner) > 1 and all(each.leads_home for each in inner):
            return "its pages all lead to a home page that has changed"
        if any(self._is_sound(url, each) for url, each in self._front.items()):
            return ""
        return next((f"the start page failed ({each.failure})" for each in starts if each.failure), "no page answers")

    def _is_maintenance(self, mark: str) -> bool:
        return self._is_shared(mark) and self._copies[mark] * 2 >= self._known_pages

    def _is_sound(self, url: str, page: _FrontPage) -> bool:
        return not (page.failure or page.leads_home or self.is_shared(page.marks or self._targets.get(url, ())))

    def trusted_habits(self, page: Page) -> set[str]:
        """The page's dates that follow the clock across the site."""
        enough = max(2, min(SITEWIDE_PAGES, self._known_pages))
        return {name for name, key in self._date_keys(page).items() if self._dates[key] >= enough}

    @staticmethod
    def _date_keys(page: Page) -> dict[str, str]:
        assert page.difference
        dated = [
            (edit, mark)
            for edit, marks in zip(page.difference.edits, page.difference.marks, strict=True)
            for mark in marks
            if mark.doubt is Doubt.DATE
        ]
        signer = Signer(page.visit.url, page.difference.new.title)
        return {habit(edit, mark): signer.of_swap(edit, mark.swap) for edit, mark in dated}
