"""Settles a run's candidates once its crawl is over: gives each its verdict, and then all of them their stories."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from webmon.detect.detector import Detector
from webmon.detect.held import Held
from webmon.detect.pages import NEWS, Page
from webmon.stories.story import Story, Told

if TYPE_CHECKING:
    from webmon.run.story_pass import StoryPass

logger = logging.getLogger(__name__)


class Settling:
    def __init__(
        self, detector: Detector, judged: Held[Page], story_pass: Callable[[], "StoryPass"] | None, has_memories: bool
    ) -> None:
        """A baseline has no `story_pass`. With `has_memories`, there may be a story though no page has changed."""
        self._detector, self._judged, self._story_pass = detector, judged, story_pass
        self._has_memories, self._is_closed = has_memories, False
        self._news: set[str] = set()
        self._told_of: set[str] | None = None
        self._by_page: dict[str, Story] = {}
        self.told: Told | None = None  # None while there is nothing to tell
        self.waiting: set[str] = set()  # for their items to go out

    async def judge(self, candidates: Iterator[Page], at_once: int) -> list[Page]:
        """Gives the pages that seemed to be missing, and are there after all."""
        found = []

        async def in_turn() -> None:
            for page in candidates:
                page.verdict = verdict = await self._detector.judge(page)
                self._judged[page.visit.url] = page
                self.waiting.add(page.visit.url)
                self._news.update([page.visit.url] * (verdict.change in NEWS))
                if page.sample.is_missing and verdict.sample.document:
                    found.append(Page(page.visit, verdict.sample))
                await asyncio.sleep(0)  # other sites' crawls go on

        await asyncio.gather(*(in_turn() for _ in range(at_once)))
        return found

    def to_tell(self, recorded: set[str]) -> set[str] | None:
        """The pages whose stories are still to be worked out. If a pipeline overruled some, that is done again."""
        urls = self._news if self.waiting else recorded
        is_needed = urls or self._told_of or self._has_memories or self._detector.flickers
        return set(urls) if self._story_pass and is_needed and urls != self._told_of else None

    async def tell(self, urls: set[str]) -> None:
        self.told, self._told_of = await asyncio.to_thread(self._tell, urls), urls
        stories = self.told.stories[::-1]
        # A page goes by its own news, or else by the first story that it shows in.
        self._by_page = {url: story for story in stories for url in story.pages}
        self._by_page |= {url: story for story in stories if not story.minor for url in (story.url, story.old_url)}

    def _tell(self, urls: set[str]) -> Told:
        assert self._story_pass
        story_pass = self._story_pass()
        try:
            return story_pass.tell(urls, self._detector.flickers)
        except (ArithmeticError, AssertionError, LookupError, RecursionError, StopIteration, ValueError):
            if self._is_closed:  # the run has failed meanwhile
                return Told([])
            logger.exception("A fault in webmon. This run's changes are told page by page.")
            return story_pass.page_by_page(urls)

    def release(self, url: str) -> Page:
        self.waiting.remove(url)
        page = self._judged[url]
        assert page.verdict
        verdict = replace(page.verdict)  # the stories may have to be worked out again, from the page as it was judged
        if url in self._news and (story := self._by_page.get(url)):
            verdict.story, verdict.is_minor = story.headline, story.minor
        if self.told and url in self.told.paired_anew:
            verdict.edits = self.told.paired_anew[url]
        return replace(page, verdict=verdict)

    def close(self) -> None:
        self._is_closed = True
        self._judged.close()
        self._detector.close()
