"""Follows what one callback gives through Scrapy, so that its run knows when nothing of it is left on the way."""

from collections.abc import Callable

OUTPUT = "webmon_output"  # in a response's meta


class CallbackOutput:
    """The spider fills it in. CallbackOutputMiddleware, which sees the output last, tells it what got through."""

    def __init__(self) -> None:
        self.not_through: set[int] = set()  # the id() of each visit given as a request, until it is seen to get through
        self.on_end: list[Callable[[], None]] = []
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
        while self.on_end and not (self._is_giving or self._items):
            self.on_end.pop(0)()
