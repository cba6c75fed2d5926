"""What the stories are made from."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Protocol

from webmon.content.document import Document
from webmon.detect.pages import Change
from webmon.diff.edits import Edit


@dataclass
class PageChange:
    """A page that is new, changed or gone."""

    url: str
    change: Change
    depth: int
    old: Document | None
    new: Document | None
    edits: list[Edit]  # with the noise set aside
    without_noise: Callable[[list[Edit]], list[Edit]] = list  # for lines that are paired anew
    was_out_of_reach: bool = False  # it is new only in that the crawl now gets to it
    is_back: bool = False  # it is new, and had gone
    why_gone: str = ""


class Site(Protocol):
    """Pages are fetched when they are needed, so that they need not all be in memory."""

    @property
    def changed(self) -> Collection[str]: ...

    @property
    def watched(self) -> Collection[str]:
        """The pages that were stored before this run."""

    def change(self, url: str) -> PageChange: ...

    def stored(self, url: str) -> Document | None: ...
