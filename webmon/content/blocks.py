"""A block is one line of a document, such as a paragraph or a table row, with what is known about it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

# How a line shows the target of a link or the address of an image.
TARGET = re.compile(r"<(?:[/#]|[a-z][a-z0-9+.-]*:)[^<>\s]*>")
_EMBEDDED = re.compile(r"\[(?:image|video|audio|embed|object)\b[^\]]*\]")


class Region(StrEnum):
    """The part of a page that its markup says a block is in."""

    TITLE = "title"
    HEADER = "header"
    NAVIGATION = "navigation"
    MAIN = "main"
    ASIDE = "aside"
    FOOTER = "footer"
    DIALOG = "dialog"
    BODY = "body"  # the markup does not say
    FIELD = "field"  # a hook's result or an item's field


class Step(NamedTuple):
    """One element on the way from the body to a block."""

    tag: str
    id: str = ""
    classes: tuple[str, ...] = ()
    position: int = 1  # among the shown elements of that tag under the same parent


class Place(NamedTuple):
    steps: tuple[Step, ...] = ()
    region: Region = Region.BODY
    has_button: bool = False


@dataclass(frozen=True)
class Block:
    text: str  # as `webmon show` prints it, with each target in angle brackets
    rank: int = 0  # of a heading, from 1 to 6
    locate: Callable[[], Place] = field(default=Place, repr=False, compare=False)

    @cached_property
    def words(self) -> str:
        """The text without targets."""
        return TARGET.sub("", self.text) if "<" in self.text else self.text

    @cached_property
    def links(self) -> tuple[str, ...]:
        return _targets(_EMBEDDED.sub("", self.text))

    @cached_property
    def images(self) -> tuple[str, ...]:
        """The addresses of its images and other embedded things, such as videos."""
        return _targets("".join(_EMBEDDED.findall(self.text)))

    @property
    def has_button(self) -> bool:
        return self.locate().has_button

    @property
    def place(self) -> tuple[Step, ...]:
        """The elements from the body down to this block. There are none in a file that has no tree."""
        return self.locate().steps

    @property
    def region(self) -> Region:
        return self.locate().region


def _targets(text: str) -> tuple[str, ...]:
    return tuple(target[1:-1] for target in TARGET.findall(text))
