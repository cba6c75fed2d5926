"""What a hook's author sees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from scrapy.http import Response


class HookRequestError(Exception):
    """`request` or `call` got no answer. The message says why."""


@dataclass(frozen=True)
class Query:
    url: str
    level: int
    response: Response


class Results(dict[str, Any]):
    """Holds the wanted keys only. Writing to a declared key that is not wanted does nothing."""

    def __init__(self, flat: Sequence[str], arrays: Sequence[str], wanted: Sequence[str]) -> None:
        super().__init__({key: [] if key in arrays else None for key in wanted})
        self._flat, self._arrays = flat, arrays
        self.success = False

    def __missing__(self, key: str) -> Any:
        if key not in self._flat and key not in self._arrays:
            raise KeyError(f"{key} is in neither flat nor arrays")
        return [] if key in self._arrays else None

    def update(self, *mappings: Any, **values: Any) -> None:
        for key, value in dict(*mappings, **values).items():
            self[key] = value

    def __setitem__(self, key: str, value: Any) -> None:
        if key in self:
            super().__setitem__(key, value)
        elif key == "success":
            self.success = bool(value)
        else:
            self.__missing__(key)


class Services(Protocol):
    """What the crawl does for one call of one of a hook's methods."""

    def add(self, url: str, level: int | None = None) -> None:
        """Queues a page. `url` may be relative; `level` is by default one more than this page's."""

    def request(self, method: str, url: str, **options: Any) -> Any: ...

    def call(self, hook: "str | type[Hook]", url: str, overrides: Mapping[str, Any] | None) -> Any: ...


class Hook:
    """Each method may be plain or async. Only `parse` is required."""

    name: ClassVar[str]
    flat: ClassVar[Sequence[str]] = ()
    arrays: ClassVar[Sequence[str] | Mapping[str, Sequence[str]]] = ()  # a mapping also names each one's columns
    follow_links: ClassVar[bool] = True
    conf: dict[str, Any] = {}  # noqa: RUF012 - the class's is only ever copied

    thread_id: int
    queue: Services

    def process_conf(self, conf: dict[str, Any]) -> Any:
        """Called once before `init`, and again for a query with overrides or computed values."""

    def init(self) -> Any:
        """Called once a run, before any page is asked for."""

    def thread_init(self) -> Any:
        """Called once for each worker, on its own copy of the hook."""

    def parse(self, query: Query, results: Results) -> Any:
        raise NotImplementedError

    def after_results(self, item: Any) -> Any:
        """Called with each item, after it has its verdict."""

    def thread_destroy(self) -> Any:
        """Called once for each worker, when the run ends."""

    def destroy(self) -> Any:
        """Called once a run, at its end, after a failure or Ctrl-C too."""

    def request(self, method: str, url: str, **options: Any) -> Any:
        """Gives a Scrapy response; await it in an async method. Takes `headers`, `body`, `form` and `json`."""
        return self.queue.request(method, url, **options)

    def call(self, hook: "str | type[Hook]", url: str, overrides: Mapping[str, Any] | None = None) -> Any:
        """Fetches `url` and gives another hook's `Results` for it; await it in an async method."""
        return self.queue.call(hook, url, overrides)
