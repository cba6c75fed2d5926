"""How a page looked in the browser."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

WIDTH, WINDOW_HEIGHT, TALLEST = 1_280, 800, 6_000  # pixels; a taller page is cut

Area = tuple[int, int, int, int]  # left, top, right and bottom


def strips_around(areas: list[Area], margin: int, height: int, tallest: int) -> list[tuple[int, int]]:
    """The top and bottom of each stretch of a picture that has some of the areas. Of a taller area, it has the top."""
    strips: list[tuple[int, int]] = []
    for _, top, _, bottom in sorted(areas, key=lambda area: area[1]):
        top, bottom = max(0, top - margin), min(height, bottom + margin, top + tallest)
        if strips and top <= strips[-1][1]:
            top, bottom = strips[-1][0], max(strips.pop()[1], bottom)
        strips.append((top, bottom))
    return strips


@dataclass(frozen=True)
class Picture:
    image: bytes  # a PNG
    texts: list[tuple[str, int, int]]  # each piece of text, with its top and bottom

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.image).hexdigest()


class Look(NamedTuple):
    """How a page's picture has changed."""

    url: str
    before: str  # the pictures' digests
    after: str
    areas: list[Area]
    likeness: str = ""  # equal for the same change on another page; empty if the page's edits explain it
