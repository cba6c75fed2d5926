"""Puts a page's generated-looking parameters to the test, before its links are followed."""

import asyncio
import re
import time
from collections.abc import Callable

from webmon.content.document import Document
from webmon.content.urls import origin_of
from webmon.crawl.frontier.scouting import Scouting
from webmon.crawl.links.fresh_parameters import FreshParameters, Pair, Parameter, renewed_links
from webmon.detect.outside import LiveSite
from webmon.detect.pages import Sample, Visit

_MOST_CONFIRMED = 2  # links of a page; a parameter that is fresh on two is taken to be so on all
_TIMESTAMP = re.compile(r"[=?](\d{10})(?:&|$)")


class FreshTrial:
    def __init__(
        self, site: LiveSite, fresh: FreshParameters, would_follow: Callable[[str], bool], scouting: Scouting | None
    ) -> None:
        self._site, self._fresh, self._would_follow = site, fresh, would_follow
        self._scouting = scouting
        self._trying = asyncio.Lock()

    async def examine(self, visit: Visit, sample: Sample) -> None:
        if not (visit.leads_on and sample.document and self._suspects(sample.document)):
            return
        async with self._trying:
            suspects = self._suspects(sample.document)
            if not suspects:
                return
            if any(abs(int(at) - sample.clock) < 60 for link in suspects for at in _TIMESTAMP.findall(link)):
                await asyncio.sleep(sample.checked_at + 1.1 - time.time())  # or it would be the same second
            again = await self._read((sample.url == visit.url and visit.spelling) or sample.url)
            pairs = renewed_links(sample.document.links, again.links) if again else []
            fresh: set[Parameter] = set()
            for pair in [pair for pair in pairs if pair.first in suspects][:_MOST_CONFIRMED]:
                if await self._is_one_page(pair, pairs, visit.depth + 1):
                    fresh |= pair.parameters
            self._fresh.note_trial(set().union(*suspects.values()), fresh)

    def _suspects(self, document: Document) -> dict[str, set[Parameter]]:
        return {
            link: untried
            for link in document.links
            if "?" in link and (untried := self._fresh.untried(link)) and self._would_follow(link)
        }

    async def _is_one_page(self, pair: Pair, pairs: list[Pair], depth: int) -> bool:
        """A link to a product drawn at random is new in every answer too, but leads to another page each time."""
        if not self._fresh.may_send(pair.first):
            # With no value to try, it takes links to several pages that share it, and a page that does without it.
            values = pair.renewed
            shared = {other.first.partition("?")[0] for other in pairs if not values.isdisjoint(other.renewed)}
            return len(shared) > 1 and await self._does_without(pair.plain, depth)
        if not self._would_follow(pair.second):
            return False
        first, second = await self._read(pair.first), await self._read(pair.second)
        if first is None or second is None:
            return False
        differing = _lines(first, pair) - _lines(second, pair)
        if differing and (again := await self._read(pair.first)):
            differing &= _lines(again, pair)  # what differs on every request says nothing
        return not differing

    async def _does_without(self, url: str, depth: int) -> bool:
        """This request may be its family's first."""
        assert self._scouting is not None
        if self._scouting.bars(url):
            return True  # and so it is never sent with the value either
        sample = await self._site.look_aside(url)
        self._scouting.bars_its_family(url, depth, [sample])
        return sample.document is not None

    async def _read(self, url: str) -> Document | None:
        return (await self._site.look_aside(url)).document


def _lines(document: Document, pair: Pair) -> set[str]:
    """Gives a page's lines less its own address, where it quotes that."""
    text = "\n".join(document.lines)
    for link in () if document.forward else (pair.first, pair.second):
        text = text.replace(link.removeprefix(origin_of(link)), "")
    return set(text.splitlines())
