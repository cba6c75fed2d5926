"""Asks again for a page that differs, to tell an edit from what differs on every request."""

import asyncio
import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from webmon.content.blocks import TARGET
from webmon.detect.comparing import compare
from webmon.detect.health import SiteHealth
from webmon.detect.outage import has_collapsed
from webmon.detect.outside import LiveSite
from webmon.detect.pages import Difference, Page, Sample
from webmon.diff.edits import Edit, added_lines, removed_lines
from webmon.diff.places import Signer
from webmon.noise.sifting import ASKED_AGAIN, Sifted, noise_of, restless_habit, sift_by_asking, sift_by_rules

MOST_EXTRA_REQUESTS = 3
_WITNESSES = 2  # pages on which a site-wide difference is put to the test


_MOST_FLICKERS = 3_000
_FIGURES = re.compile(r"\d+")


class Flicker(NamedTuple):
    """An edit that one answer showed and a later one took back, as when two servers or a trial give two wordings."""

    url: str
    old: str
    new: str


class Rechecker:
    def __init__(self, site: LiveSite, health: SiteHealth) -> None:
        self._site, self._health = site, health
        self._testing = asyncio.Lock()
        self._firm: Counter[str] = Counter()  # by signature: pages on which asking again left an edit standing
        self._fleeting: Counter[str] = Counter()
        self._habits: set[str] = set()  # places that differed on every request on some page of this run
        self.flickers: list[Flicker] = []

    async def sift(self, page: Page, sample: Sample, difference: Difference, budget: int) -> tuple[Sample, Sifted]:
        """The sample to go by, and its differences from the stored version."""
        habits = set(page.visit.known.memory.habits if page.visit.known else ())
        habits |= self._health.trusted_habits(page)
        sifted = sift_by_rules(difference.edits, difference.marks, habits)
        new = difference.new
        if not sifted.edits or new.selected is not None or new.opaque_size is not None:
            return sample, sifted
        signer = Signer(page.visit.url, new.title)
        signatures = {each for edit in sifted.edits for each in signer.signatures(edit)}
        if not signatures <= self._health.tally.sitewide:
            return await self._ask(page, sample, difference, sifted, habits, budget)
        async with self._testing:  # one page at a time, so that the others can go by its answer
            rest = self._less_fleeting(sifted, signer)
            standing = {each for edit in rest.edits for each in signer.signatures(edit)}
            if all(self._firm[each] >= _WITNESSES and not self._fleeting[each] for each in standing):
                return sample, rest
            return await self._ask(page, sample, difference, sifted, habits, budget)

    async def _ask(
        self, page: Page, first: Sample, difference: Difference, sifted: Sifted, habits: set[str], budget: int
    ) -> tuple[Sample, Sifted]:
        old, before = difference.old, sifted
        samples, takes = [first], [difference.new.lines]
        while sifted.edits and len(samples) <= budget:
            sample = await self._site.ask_again(page.visit, samples[-1])
            if (
                sample.document is None
                or has_collapsed(difference.new, sample.document)
                or (sample.forward != first.forward and not first.forward)
            ):
                break
            if sample.document.lines != takes[-1]:
                difference = compare(page.visit, old, sample)
            samples.append(sample)
            takes.append(sample.document.lines)
            sifted = sift_by_rules(difference.edits, difference.marks, habits)
            if takes.count(takes[0]) < len(takes):
                sifted = sift_by_asking(sifted, old.lines, takes, habits | self._habits)
            elif len(takes) == 3 and (habits | self._habits).isdisjoint(map(restless_habit, sifted.edits)):
                break  # the one request that is left could show only one difference
        if not sifted.edits and not sifted.noise:
            sifted.noise = [noise_of(edit, "gone when asked again") for edit in before.edits]
        signer = Signer(page.visit.url, difference.new.title)
        if len(samples) > 1:
            self._learn(signer, before, sifted)
            self._note_flickers(page.visit.url, before.edits, takes)
        return _nearest(samples, old.lines, sifted), self._less_fleeting(sifted, signer)

    def _note_flickers(self, url: str, edits: list[Edit], takes: list[list[str]]) -> None:
        """Not those of figures: a price that flickers while servers are updated is told as soon as it holds."""
        first, *later = map(Counter, takes)
        for edit in edits[: _MOST_FLICKERS - len(self.flickers)]:
            old, new = (TARGET.sub("", side) for side in (edit.old, edit.new))
            is_taken_back = any(
                (not edit.new or lines[edit.new] < first[edit.new])
                and (not edit.old or lines[edit.old] > first[edit.old])
                for lines in later
            )
            if is_taken_back and old != new and not (edit.is_pair and _FIGURES.findall(old) != _FIGURES.findall(new)):
                self.flickers.append(Flicker(url, edit.old, edit.new))

    def _learn(self, signer: Signer, before: Sifted, after: Sifted) -> None:
        standing = {each for edit in after.edits for each in signer.signatures(edit)}
        self._firm.update(standing)
        proven = {name for name in after.habits if name.startswith("asked:")}
        self._habits |= proven
        fleeting = [edit for edit in before.edits if restless_habit(edit) in proven]
        self._fleeting.update({each for edit in fleeting for each in signer.signatures(edit)} - standing)

    def _less_fleeting(self, sifted: Sifted, signer: Signer) -> Sifted:
        """Three requests can miss a banner that rotates among few; other pages may have caught it."""
        edits, noise = [], [*sifted.noise]
        for edit in sifted.edits:
            if all(self._fleeting[each] >= _WITNESSES for each in signer.signatures(edit)):
                noise.append(noise_of(edit, ASKED_AGAIN))
            else:
                edits.append(edit)
        return replace(sifted, edits=edits, noise=noise)


def _nearest(samples: list[Sample], old: list[str], sifted: Sifted) -> Sample:
    """Of the samples that show the edits, the one most like the stored version.

    A price that flickers while servers are being updated is then stored as it was, and reported once it settles.
    """
    if len(samples) == 1 or not sifted.noise:
        return samples[-1]
    was, added, removed = set(old), set(added_lines(sifted.edits)), set(removed_lines(sifted.edits))
    takes = [(set(sample.document.lines), sample) for sample in reversed(samples) if sample.document]
    showing = [
        (lines, sample) for lines, sample in takes if added <= lines and lines & removed == takes[0][0] & removed
    ]
    return min(showing or takes[:1], key=lambda take: len(take[0] - was))[1]
