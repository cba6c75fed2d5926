"""Holds a signed-in run's visits to their families' turns, and bars a family whose scout is sent back."""

from collections.abc import Callable, Collection

from webmon.content.reasons import Reason
from webmon.crawl.frontier.levels import Frontier
from webmon.crawl.links.actions import without_tokens
from webmon.crawl.links.families import Families
from webmon.crawl.links.sent_back import sent_back_to
from webmon.detect.pages import Sample, Visit
from webmon.store.runs.barred import BarredRequest


class Scouting:
    """`keep` stores a bar at once, so that it holds though the run fails or is killed.

    `scouted` are the stored addresses, if the run that stored them had scouts. Otherwise a stored redirect may act.
    """

    def __init__(
        self, families: Families, frontier: Frontier, keep: Callable[[BarredRequest], None], scouted: Collection[str]
    ) -> None:
        self._families, self._frontier, self._keep, self._scouted = families, frontier, keep, scouted
        self._has_learnt = False

    def __len__(self) -> int:
        return self._families.waiting

    def lets_go(self, visit: Visit) -> bool:
        """If not, the visit has been passed over, or will come back from `moved_up`."""
        families, known = self._families, visit.known
        if known and 200 <= known.status < 300 and not known.forward:
            families.learn([] if self._scouted else [visit.url])
            return True
        if visit.is_start or families.is_exempt(visit.url):
            return True
        if not self._has_learnt:  # a run with no new link is spared this
            self._has_learnt = True
            families.learn(self._scouted)
        if self.bars(visit.url):
            self._frontier.pass_over(visit.url, Reason.SENT_BACK)
            return False
        return families.lets_go(visit, self._frontier.passed.label_of(visit.url))

    def bars(self, url: str) -> bool:
        return self._families.bars(url, self._frontier.passed.label_of(url))

    def moved_up(self) -> Visit | None:
        return self._families.moved_up()

    def note_no_answer(self, visit: Visit) -> None:
        self._families.note_no_answer(visit.url)

    def has_acted(self, visit: Visit, samples: list[Sample]) -> bool:
        """Takes a visit's answer, and says whether it was a scout that may have acted."""
        if not self._families.is_scout(visit.url):
            return False
        if self.bars_its_family(visit.url, visit.depth, samples):
            self._frontier.pass_over(visit.url, Reason.SENT_BACK)
            return True
        (self._families.note_no_answer if samples[-1].error else self._families.note_page)(visit.url)
        return False

    def bars_its_family(self, url: str, depth: int, samples: list[Sample]) -> bool:
        target = sent_back_to(samples, depth, self._frontier.known_depth)
        label = self._frontier.passed.label_of(url)
        if target is None or not (families := self._families.bar(url, label)):
            return False
        self._keep(BarredRequest(without_tokens(url), label, without_tokens(target), families))
        return True
