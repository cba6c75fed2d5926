"""What a server sent, and what a reader gets from it."""

import hashlib
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

# How a line shows the target of a link or the address of an image.
TARGET = re.compile(r"<(?:[/#]|[a-z][a-z0-9+.-]*:)[^<>\s]*>")

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")


class Unreadable(Exception):
    """The file is damaged, encrypted or a bomb. The message says which."""


class Entry(NamedTuple):
    """Of a feed."""

    id: str
    first_line: int


class Leads(NamedTuple):
    """What the crawl needs of a page to go on from it. It is stored, so that a 304 leads to the same pages."""

    links: tuple[str, ...] = ()
    assets: tuple[str, ...] = ()
    buttons: tuple[str, ...] = ()
    wording: str = ""


@dataclass(frozen=True)
class Capture:
    """One answer, as it is stored. A redirect's body is its target."""

    url: str
    status: int
    content_type: str
    body: bytes

    @property
    def is_redirect(self) -> bool:
        return 300 <= self.status < 400

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.body).hexdigest()


@dataclass(frozen=True)
class Document:
    lines: list[str]
    links: tuple[str, ...] = ()
    title: str = ""
    forward: str | None = None  # where a redirect or a meta refresh leads
    headings: dict[str, int] = field(default_factory=dict)  # each heading line, and its rank from 1 to 6
    stamped: frozenset[str] = frozenset()  # texts that the markup ties to a moment, such as a <time>'s
    opaque_size: int | None = None  # set for a file that is compared by its bytes
    selected: bool | None = None  # whether `select` matched; None without one
    assets: tuple[str, ...] = ()  # embedded images, if they are asked for
    buttons: tuple[str, ...] = ()  # links that act, by their markup; they are not among `links`
    entries: tuple[Entry, ...] = ()
    asks_for_password: bool = False
    field_count: int = 0  # the last so many lines are hooks' results

    @property
    def page_lines(self) -> list[str]:
        return self.lines[: -self.field_count] if self.field_count else self.lines

    def with_fields(self, fields: list[str]) -> "Document":
        return (
            replace(self, lines=self.page_lines + fields, field_count=len(fields))
            if fields or self.field_count
            else self
        )

    @cached_property
    def checksum(self) -> str:
        # Joined with spaces, because where a line breaks is not content.
        text = " ".join(self.lines) + "\n" + "".join(map(str, self.headings.values()))
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()

    @cached_property
    def wording(self) -> str:
        """Equal for pages that say the same but for the lines with links. Empty where that tells nothing."""
        return "" if self.selected is not None else wording_of(self.page_lines)

    @property
    def leads(self) -> Leads:
        return Leads(self.links, self.assets, self.buttons, self.wording if self.links else "")

    @cached_property
    def size(self) -> int:
        """How much there is to read, in characters."""
        if self.opaque_size is not None:
            return self.opaque_size
        return len(TARGET.sub("", "".join(self.page_lines)))


def wording_of(lines: list[str], amended: Callable[[str], str] = str) -> str:
    text = amended("\n".join([line for line in lines if "<" not in line]))
    return text and hashlib.blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def visible(text: str) -> str:
    """Equal for texts that look the same."""
    return text if text.isascii() else unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def tidy_lines(lines: list[str]) -> list[str]:
    return [tidy for line in lines if line and (tidy := " ".join(line.split()))]
