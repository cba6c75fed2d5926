"""What shows that a sign-in has worked: a page that a member gets, and a stranger does not."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

from webmon.content.document import Document
from webmon.content.urls import likeness
from webmon.diff.words import skeleton

_TURNED_AWAY = (401, 403, 404)


class Shown(IntEnum):
    NOT = 0
    FAINTLY = 1  # as a refusal could too, by a note that stays or by a page of its own
    PLAINLY = 2


@dataclass(frozen=True)
class Look:
    """One answer, at the end of its redirects."""

    place: str
    status: int
    asks_for_password: bool = False
    offers_to_log_out: bool = False
    is_a_wall: bool = False  # it is little but a sign-in form
    lines: frozenset[str] = frozenset()  # less their numbers, which a cache or a clock would tell apart

    @classmethod
    def of(cls, url: str, status: int, document: Document, is_a_wall: bool = False) -> Self:
        lines = frozenset(map(skeleton, document.lines))
        return cls(place_of(url), status, document.asks_for_password, document.offers_to_log_out, is_a_wall, lines)

    @property
    def is_a_page(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_a_refusal(self) -> bool:
        return self.status in (401, 403) or (self.is_a_wall and not self.offers_to_log_out)


def place_of(url: str) -> str:
    return likeness(url.partition("?")[0])


def shows_at_once(url: str, member: Look, stranger: Look) -> bool:
    """The member may log out and the stranger may not, or is let in where the stranger is turned away."""
    if member.offers_to_log_out and not stranger.offers_to_log_out and stranger.status < 429:
        return True
    if not member.is_a_page:
        return False
    is_in_place = member.place == place_of(url)
    if stranger.status in _TURNED_AWAY or stranger.asks_for_password:
        return not member.asks_for_password or (is_in_place and stranger.place != member.place)
    return is_in_place and not member.asks_for_password and stranger.status < 400 and stranger.place != member.place


def differs_steadily(members: Sequence[frozenset[str]], strangers: Sequence[frozenset[str]]) -> bool:
    """Takes the lines of one member's looks at a page, and of as many strangers'.

    A line that differs between sessions, such as a token, is steady for the member too, so as many do not count.
    """
    always, theirs = frozenset.intersection(*members), frozenset.intersection(*strangers)
    if theirs.difference(*members):
        return True
    per_session = max(len(each - theirs) for each in strangers) - min(len(each - always) for each in members)
    return len(always.difference(*strangers)) > max(0, per_session)
