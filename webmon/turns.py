"""Follows what one callback gives through Scrapy, so that its run knows when nothing of it is left on the way."""

from collections.abc import Callable

from webmon.detect.pages import Page, Visit

TURN = "webmon_turn"  # in a response's meta


class Turn:
    """The spider fills it in. TurnMiddleware, which sees the output last, tells it what got through."""

    def __init__(self) -> None:
        self.visits: dict[str, Visit] = {}  # given as requests, and not yet seen to get through
        self.pages: list[Page] = []  # given as items
        self.on_end: Callable[[Turn], None] | None = None
        self._items = 0  # in the pipelines
        self._is_giving = True

    def item_entered(self) -> None:
        self._items += 1

    def item_left(self) -> None:
        self._items -= 1
        self._end_if_over()

    def output_ended(self) -> None:
        self._is_giving = False
        self._end_if_over()

    def _end_if_over(self) -> None:
        if not (self._is_giving or self._items) and self.on_end:
            on_end, self.on_end = self.on_end, None
            on_end(self)
