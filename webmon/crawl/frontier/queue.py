"""The visits of a run that are waiting, on their way, or put off to the end."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice

from webmon.crawl.frontier.scouting import Scouting
from webmon.detect.pages import Visit

_LOOK_UP = 500  # stored pages fetched in one query
_LATE_AFTER = 2.0  # seconds without an answer, after which the next level does not wait for a page

Waiting = tuple[str, int, bool]  # address, depth, and whether it is linked


class VisitQueue:
    def __init__(
        self, window: int, prepare: Callable[[list[Waiting]], list[Visit]], scouting: Scouting | None = None
    ) -> None:
        self._window = window
        self._prepare, self._scouting = prepare, scouting
        self._next: Visit | None = None  # it is free to go
        self._waiting: deque[Waiting] = deque()
        self._ready: deque[Visit] = deque()
        self._out: dict[str, Visit] = {}
        self._put_off: list[Visit] = []

    def __len__(self) -> int:
        kept_back = len(self._scouting or ()) + (self._next is not None)
        return len(self._out) + len(self._waiting) + len(self._ready) + len(self._put_off) + kept_back

    def add(self, urls: Iterable[str], depth: int, linked: bool = True) -> None:
        self._waiting.extend((url, depth, linked) for url in urls)

    @property
    def has_waiting(self) -> bool:
        """Whether a visit could go now. One that waits for its family's scout could not."""
        if self._scouting is None:
            return bool(self._ready or self._waiting)
        while self._next is None and (visit := self._scouting.moved_up() or self._pop()):
            self._next = visit if self._scouting.lets_go(visit) else None
        return self._next is not None

    @property
    def is_busy(self) -> bool:
        """Whether any visit is on its way."""
        return bool(self._out)

    @property
    def has_room(self) -> bool:
        return len(self._out) < self._window

    @property
    def is_level_over(self) -> bool:
        """Whether every visit has been answered, has been put off, or is late."""
        if self.has_waiting:
            return False
        late = time.monotonic() - _LATE_AFTER
        return all(visit.sent_at is not None and visit.sent_at < late for visit in self._out.values())

    @property
    def least_open_depth(self) -> int | None:
        return min((visit.depth for visit in (*self._out.values(), *self._put_off)), default=None)

    def take(self) -> Visit:
        """Only after `has_waiting` has said that there is one."""
        visit, self._next = self._next or self._pop(), None
        assert visit
        self._out[visit.url] = visit
        return visit

    def _pop(self) -> Visit | None:
        if self._waiting and not self._ready:
            self._ready += self._prepare(list(islice(self._waiting, _LOOK_UP)))
            for _ in self._ready:
                self._waiting.popleft()
        return self._ready.popleft() if self._ready else None

    def done(self, visit: Visit) -> None:
        self._out.pop(visit.url, None)
        if self._scouting is not None:  # one that was answered is no scout by now
            self._scouting.note_no_answer(visit)

    def put_off(self, visit: Visit, seconds: float) -> None:
        self.done(visit)
        visit.was_put_off, visit.sent_at, visit.not_before = True, None, time.monotonic() + seconds
        self._put_off.append(visit)

    def resume(self) -> bool:
        """Brings back the visits that were put off, and says whether there were any."""
        resumed, self._put_off = self._put_off, []
        self._ready += resumed
        return bool(resumed)
