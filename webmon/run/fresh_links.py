"""Puts a page's generated-looking parameters to the test, before its links are followed."""

import asyncio
import re
import time

from webmon.content.document import TARGET, Document
from webmon.crawl.fresh import Pair, Parameter, renewed_links
from webmon.run.pages import Sample, Visit
from webmon.run.sampler import Sampler
from webmon.run.site import SiteRun

_MOST_CONFIRMED = 2  # links of a page; a parameter that is fresh on two is taken to be so on all
_TIMESTAMP = re.compile(r"[=?](\d{10})(?:&|$)")


class FreshLinks:
    def __init__(self, run: SiteRun, sampler: Sampler) -> None:
        self._run = run
        self._sampler = sampler
        self._trying = asyncio.Lock()

    async def examine(self, visit: Visit, sample: Sample) -> None:
        leads_on = self._run.follows_links_of(visit) and self._run.frontier.reaches(visit.depth + 1)
        if not (sample.document and leads_on and self._suspects(sample.document)):
            return
        async with self._trying:
            suspects = self._suspects(sample.document)
            if not suspects:
                return
            if any(abs(int(at) - sample.clock) < 60 for link in suspects for at in _TIMESTAMP.findall(link)):
                await asyncio.sleep(sample.checked_at + 1.1 - time.time())  # or it would be the same second
            again = await self._read(visit.spelling if sample.url == visit.url else sample.url)
            pairs = renewed_links(sample.document.links, again.links) if again else []
            fresh: set[Parameter] = set()
            for pair in [pair for pair in pairs if pair.first in suspects][:_MOST_CONFIRMED]:
                if await self._is_one_page(pair):
                    fresh |= pair.parameters
            self._run.fresh.note_trial(set().union(*suspects.values()), fresh)

    def _suspects(self, document: Document) -> dict[str, set[Parameter]]:
        run = self._run
        return {
            link: untried
            for link in document.links
            if "?" in link and (untried := run.fresh.untried(link)) and run.frontier.would_follow(link)
        }

    async def _is_one_page(self, pair: Pair) -> bool:
        """A link to a product drawn at random is new in every answer too, but leads to another page each time."""
        if not self._run.fresh.may_send(pair.first):
            return not any(each.name.lower().endswith("id") for each in pair.parameters)
        if not self._run.frontier.would_follow(pair.second):
            return False
        first, second = await self._read(pair.first), await self._read(pair.second)
        if first is None or second is None:
            return False
        differing = _lines(first, pair) - _lines(second, pair)
        if differing and (again := await self._read(pair.first)):
            differing &= _lines(again, pair)  # what differs on every request says nothing
        return not differing

    async def _read(self, url: str) -> Document | None:
        return (await self._sampler.look_aside(self._run, url)).document


def _lines(document: Document, pair: Pair) -> set[str]:
    """Less links, and less the address where the page quotes it."""
    if document.forward:
        return {document.forward.partition("?")[0]}
    text = TARGET.sub("", "\n".join(document.lines))
    for link in (pair.first, pair.second):
        text = text.replace(link.partition("?")[2], "")
    return set(text.splitlines())
