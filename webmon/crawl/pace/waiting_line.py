"""A line of requests that wait for their turns, first come first served."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import NamedTuple


class _Waiter(NamedTuple):
    turn: asyncio.Future[None]
    check: Callable[[], None]
    take_turn: Callable[[], float]


class WaitingLine:
    """All who can go are let go at once. A lock would let one go in each round of the event loop, which is slower."""

    def __init__(self, glance: float) -> None:
        self._glance = glance  # the most seconds between two tries
        self._waiters: deque[_Waiter] = deque()
        self._alarm: asyncio.Handle | None = None  # set while anyone waits

    async def wait(self, check: Callable[[], None], take_turn: Callable[[], float]) -> None:
        """`take_turn` gives 0 if it took one, or else the seconds to wait. Either may raise, to give the wait up."""
        turn = asyncio.get_running_loop().create_future()
        self._waiters.append(_Waiter(turn, check, take_turn))
        if len(self._waiters) == 1:
            self._move()
        await turn

    def try_again(self) -> None:
        """Not at once, since whoever gave a turn back may be about to slow the pace."""
        if self._alarm:
            self._alarm.cancel()
            self._alarm = asyncio.get_running_loop().call_soon(self._move)

    def _move(self) -> None:
        self._alarm = None
        while self._waiters:
            turn, check, take_turn = self._waiters[0]
            if not turn.cancelled():
                try:
                    check()
                    if seconds := take_turn():
                        self._alarm = turn.get_loop().call_later(min(seconds, self._glance), self._move)
                        return
                    turn.set_result(None)
                except Exception as error:  # noqa: BLE001 - it is raised again in the one who waits
                    turn.set_exception(error)
            self._waiters.popleft()
