"""webmon's own Scrapy signals, by which each component gets its part of a run."""

from typing import Any, Generic, TypeVar

from scrapy.crawler import Crawler

Part = TypeVar("Part")

run_opened = object()  # sent with `run_id`, and the run's `reader`, `detector`, `recorder`, `hooks` and `dispatcher`
run_closed = object()  # with `run_id`, whether or not it could be stored
run_stored = object()  # with `history`, `run_id` and `uneventful`


class PerRun(dict[int, Part], Generic[Part]):
    """One named part of each open run, by the run's id."""

    __hash__ = object.__hash__  # type: ignore[assignment]  # signals hold their receivers by it

    def __init__(self, crawler: Crawler, name: str) -> None:
        super().__init__()
        self._name = name
        crawler.signals.connect(self._add, run_opened)
        crawler.signals.connect(self._remove, run_closed)

    def _add(self, run_id: int, **parts: Any) -> None:
        if parts.get(self._name) is not None:
            self[run_id] = parts[self._name]

    def _remove(self, run_id: int) -> None:
        self.pop(run_id, None)
