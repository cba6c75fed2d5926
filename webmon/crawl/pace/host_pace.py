"""How fast one host is asked: how many requests at once, and how long between them."""

import asyncio
import random
import secrets
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager, nullcontext

from webmon.crawl.pace.waiting_line import WaitingLine
from webmon.store.runs.hosts import HostState

LONGEST_GAP = 60  # seconds between requests that refusals can teach
_SLOW = 0.3  # seconds; below this, latency says more about us than about the server
_SLOWDOWN = 3  # times the host's best latency
_GLANCE = 0.25  # seconds between looks at whether to go on waiting
_SHARE_EVERY = 0.5  # seconds between looks at what other processes have learnt
_PRESENT_FOR = 2.5  # seconds for which a silent process still counts
_EASE_AFTER = 20  # requests without a refusal
_ENOUGH_TO_MEASURE = 8  # requests served between refusals
_LEAST_GAP = 0.005
_FIRST_GAP = 0.25  # the most that refusals teach with no evidence of a limit

Shared = Callable[[], AbstractContextManager[HostState]]


class Pace:
    """`shared` lends the state that all processes go by, for one short edit."""

    def __init__(self, most: int, longest_pause: float, obeys_delay: bool, shared: Shared | None = None) -> None:
        self._most, self._longest_pause, self._obeys_delay = most, longest_pause, obeys_delay
        self._state = HostState()
        self._shared = shared or (lambda: nullcontext(self._state))
        self._name = secrets.token_hex(4)
        self._shared_at = self._joined_at = 0.0
        self._asked_delay = 0.0
        self._limit = float(most)
        self._active = self._served = 0
        self._last_cut = self._latency = self._best = 0.0
        self._alone = asyncio.Lock()
        self._line, self._line_of_one = WaitingLine(_GLANCE), WaitingLine(_GLANCE)
        self.slowed_at = 0.0
        self.refusal = ""  # once set, this process asks nothing more of the host

    @property
    def gap(self) -> float:
        return self._state.gap

    async def enter(self, check: Callable[[], None], for_robots: bool = False) -> None:
        """Waits for a turn, which `leave` ends. `check` may raise, to give the wait up."""
        await self._line.wait(check, lambda: _GLANCE if self._alone.locked() else self._take_turn(True, for_robots))

    async def enter_alone(self, check: Callable[[], None]) -> None:
        """Within `alone`, where the pauses are the caller's to choose."""
        await self._line_of_one.wait(check, lambda: self._take_turn(keeps_gap=False))

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        """Keeps this process's other requests back."""
        try:
            async with self._alone:
                yield
        finally:
            self._line.try_again()

    def leave(self) -> None:
        self._active -= 1
        self._line_of_one.try_again()
        self._line.try_again()

    def _take_turn(self, keeps_gap: bool, for_robots: bool = False) -> float:
        """Gives 0 if it took one, or else the seconds to wait."""
        now = time.time()
        is_spaced = self._state.gap or (self._state.delay and self._obeys_delay)
        is_stale = not 0 <= now - self._shared_at < _SHARE_EVERY
        if not is_stale and (wait := self._until_turn(now, keeps_gap, for_robots)):
            return wait
        with self._editing() if is_stale or is_spaced else nullcontext(self._state) as state:
            wait = self._until_turn(now, keeps_gap, for_robots)
            if not wait:
                state.last_start = now
                self._active += 1
                self._ease(state)
        return wait

    def _until_turn(self, now: float, keeps_gap: bool, for_robots: bool) -> float:
        state = self._state
        visitors = len(state.visitors) or 1
        if self._active >= max(1, min(int(self._limit), self._most // visitors)):
            return _GLANCE
        # robots.txt may have dropped a long delay, which we learn only by reading it.
        delay = min(state.delay, LONGEST_GAP) if for_robots else state.delay
        due = max(
            state.not_before, state.last_start + max(state.gap if keeps_gap else 0, delay if self._obeys_delay else 0)
        )
        if visitors > 1 and due <= now:
            due = self._joined_at + _SHARE_EVERY  # the others first have to notice us
        # Processes that wake at the same instant would lose to the same one every time.
        return due - now + (random.random() * 0.02 if visitors > 1 else 0) if due > now else 0

    @contextmanager
    def _editing(self) -> Iterator[HostState]:
        now = time.time()
        with self._shared() as state:
            # Another machine's clock may be ahead of ours.
            state.last_start = min(now, max(state.last_start, self._state.last_start))
            state.not_before = min(state.not_before, now + max(self._longest_pause, LONGEST_GAP))
            others = {name: at for name, at in state.visitors.items() if abs(now - at) < _PRESENT_FOR}
            if self._name not in others:
                self._joined_at = now
            state.visitors = others | {self._name: now}
            self._state, self._shared_at = state, now
            yield state

    def depart(self) -> None:
        """Gives this process's share of the requests at once back to the others."""
        if time.time() - self._shared_at < _PRESENT_FOR:
            with self._editing() as state:
                del state.visitors[self._name]

    def keep_apart(self, seconds: float) -> None:
        """Sets the delay that robots.txt asks for. A host may have one for each of its origins."""
        self._asked_delay = max(self._asked_delay, seconds)
        if self._asked_delay != self._state.delay:
            with self._editing() as state:
                state.delay = self._asked_delay

    def pause(self, seconds: float) -> None:
        with self._editing() as state:
            state.not_before = max(state.not_before, time.time() + seconds)

    @property
    def needs_proof(self) -> bool:
        """Whether refusals are so frequent, at so slow a pace, that they may have nothing to do with it."""
        return self._served < _EASE_AFTER and self.gap >= _FIRST_GAP / 2

    def slow_down(self, waited: float, retries: int, is_proven: bool | None = None) -> None:
        """A refused page was served after this long. Spread over the requests before it, that wait is the gap to add.

        Only evidence of a limit adds up to a long gap, or a host that refuses at random would bring the crawl to a halt.
        """
        served = max(1, self._served)
        measured = 1.1 * waited / served if served >= _ENOUGH_TO_MEASURE else 0
        with self._editing() as state:
            added = max(state.gap * 1.15, state.gap + waited / served)
            if is_proven or retries > (1 if served >= _EASE_AFTER else 2):
                gap = min(added, max(2 * state.gap, state.gap + measured, _FIRST_GAP))
            else:
                gap = max(min(added, _FIRST_GAP), measured, state.gap * (0.7 if is_proven is False else 1))
            state.gap, state.turns = min(gap, LONGEST_GAP), 0
        self._served, self.slowed_at = 0, time.monotonic()

    @staticmethod
    def _ease(state: HostState) -> None:
        """Ever faster, and sooner at a long gap, so that a limit that has been lifted is soon forgotten."""
        if state.gap:
            before = state.turns // _EASE_AFTER
            state.turns += max(1, min(round(state.gap), _EASE_AFTER // 2))
            if (steps := state.turns // _EASE_AFTER) > before:
                gap = state.gap * 0.9**steps
                state.gap = gap if gap >= _LEAST_GAP else 0

    def observe(self, latency: float) -> None:
        """Takes in the latency of a request that was served."""
        self._served += 1
        self._latency = 0.7 * self._latency + 0.3 * latency if self._latency else latency
        self._best = min(self._best or latency, self._latency)
        if min(latency, self._latency) > max(_SLOW, _SLOWDOWN * self._best):
            self.back_off()
        else:
            self._limit = min(self._most, self._limit + 1 / self._limit)

    def back_off(self) -> None:
        if time.monotonic() - self._last_cut > max(self._latency, _GLANCE):  # once for each round of requests
            self._last_cut = time.monotonic()
            self._limit = max(min(2, self._most), self._limit / 2)
