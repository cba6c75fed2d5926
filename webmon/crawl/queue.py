"""The visits of a run that are waiting, on their way, or put off to the end."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice

from webmon.detect.pages import Visit

_LOOK_UP = 500  # stored pages fetched in one query
_LATE_AFTER = 2.0  # seconds without an answer, after which the next level does not wait for a page

Waiting = tuple[str, int, bool]  # address, depth, and whether it is linked


class VisitQueue:
    def __init__(self, window: int, prepare: Callable[[list[Waiting]], list[Visit]]) -> None:
        self._window = window
        self._prepare = prepare
        self._waiting: deque[Waiting] = deque()
        self._ready: deque[Visit] = deque()
        self._out: dict[str, Visit] = {}
        self._put_off: list[Visit] = []

    def __len__(self) -> int:
        return len(self._out) + len(self._waiting) + len(self._ready) + len(self._put_off)

    def add(self, urls: Iterable[str], depth: int, linked: bool = True) -> None:
        self._waiting.extend((url, depth, linked) for url in urls)

    @property
    def has_waiting(self) -> bool:
        return bool(self._ready or self._waiting)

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
        if not self._ready:
            self._ready += self._prepare(list(islice(self._waiting, _LOOK_UP)))
            for _ in self._ready:
                self._waiting.popleft()
        visit = self._ready.popleft()
        self._out[visit.url] = visit
        return visit

    def done(self, visit: Visit) -> None:
        self._out.pop(visit.url, None)

    def put_off(self, visit: Visit, seconds: float) -> None:
        self.done(visit)
        visit.was_put_off, visit.sent_at, visit.not_before = True, None, time.monotonic() + seconds
        self._put_off.append(visit)

    def resume(self) -> bool:
        """Brings back the visits that were put off, and says whether there were any."""
        resumed, self._put_off = self._put_off, []
        self._ready += resumed
        return bool(resumed)
