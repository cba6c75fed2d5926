"""Finds each line's place in an HTML page's tree, and its region.

It lays the page out as layout.py does, with a numbered mark before the text of each element that makes a line.
"""

import re
from functools import lru_cache
from html import unescape

from webmon.content.blocks import Place, Region, Step
from webmon.content.html.layout import LINE_TAGS, ROW, TAG, lines_and_headings, marked_text

_VOID = frozenset("area base br col embed frame hr img input keygen link meta param source track wbr".split())
_ATTRIBUTE = re.compile(r'\s([^\s=]+)="([^"]*)"')
_BUTTON = re.compile(r' (?:role|type)="(?:button|submit)"| href="(?:#"|javascript:)| class="[^"]*\b(?:btn|button)\b')
_WHOLE_TAG = re.compile(f"({TAG.pattern})", re.DOTALL)
_MARK = re.compile("\x0e([0-9]+)\x0f")
_REGIONS = {
    **dict.fromkeys(("header", "banner"), Region.HEADER),
    **dict.fromkeys(("nav", "navigation", "menu", "menubar", "search"), Region.NAVIGATION),
    **dict.fromkeys(("main", "article"), Region.MAIN),
    **dict.fromkeys(("aside", "complementary"), Region.ASIDE),
    **dict.fromkeys(("footer", "contentinfo"), Region.FOOTER),
    **dict.fromkeys(("dialog", "alertdialog"), Region.DIALOG),
}
_DEEPEST = 64  # steps kept, so that memory does not grow with the square of a page's depth


class _Open:
    """An element. Most are inline and hold no line, so a place is worked out only when it is asked for."""

    __slots__ = ("_place", "children", "line_place", "name", "parent", "position", "source")

    def __init__(self, parent: "_Open | None" = None, name: str = "", source: str = "", position: int = 0) -> None:
        self.parent, self.name, self.source, self.position = parent, name, source, position
        self.line_place: int = parent.line_place if parent else 0  # the number of the nearest element that makes a line
        self.children: dict[str, int] = {}
        self._place = None if parent else Place()

    @property
    def place(self) -> Place:
        unplaced, above = [], self
        while above._place is None:
            assert above.parent
            unplaced.append(above)
            above = above.parent
        place = above._place
        for each in reversed(unplaced):
            identifier, classes, role = _attributes(each.source)
            steps = place.steps
            if len(steps) < _DEEPEST:
                steps = (*steps, Step(each.name, identifier, classes, each.position))
            place = each._place = Place(steps, _region(each.name, role, place.region))
        return place


@lru_cache(maxsize=512)
def _attributes(source: str) -> tuple[str, tuple[str, ...], str]:
    """Takes a tag. Gives its id, classes and role."""
    attributes = dict(_ATTRIBUTE.findall(source))
    identifier, classes = (unescape(attributes.get(each, "")) for each in ("id", "class"))
    return identifier, tuple(classes.split()), attributes.get("role", "")


def placed_lines(parts: list[str]) -> list[tuple[str, Place]]:
    places = [Place()]
    lines, _ = lines_and_headings(ROW.join(marked_text(_with_marks(part, places)) for part in parts))
    placed, current = [], places[0]
    for line in lines:
        pieces = _MARK.split(line)
        if text := " ".join("".join(pieces[::2]).split()):
            placed.append((text, places[int(pieces[1])] if pieces[1:] else current))
        current = places[int(pieces[-2])] if pieces[1:] else current
    return placed


def _with_marks(markup: str, places: list[Place]) -> str:
    markup = markup.replace("\x0e", "")
    pieces, top, marked = _WHOLE_TAG.split(markup), _Open(), -1  # a text, then a tag and its name, and so on
    has_buttons = any(sign in markup for sign in ("button", "submit", '"#"', "javascript:", "btn"))
    for at in range(0, len(pieces), 3):
        if top.line_place != marked and (words := (text := pieces[at]).lstrip()):
            marked = top.line_place
            pieces[at] = f"{text[: -len(words)]}\x0e{marked}\x0f{words}"
        if at + 1 == len(pieces):
            break
        source, name, pieces[at + 2] = pieces[at + 1], pieces[at + 2] or "!", ""
        if name[0] == "/":
            top = top.parent if top.parent and name not in ("/html", "/body") else top
            continue
        if has_buttons and (name == "button" or _BUTTON.search(source)):
            places[top.line_place] = places[top.line_place]._replace(has_button=True)
        if name[0] != "!" and name not in _VOID and name not in ("html", "body"):
            top = _opened(top, name, source, places)
    return "".join(pieces)


def _opened(parent: _Open, name: str, source: str, places: list[Place]) -> _Open:
    position = parent.children[name] = parent.children.get(name, 0) + 1
    element = _Open(parent, name, source, position)
    if name in LINE_TAGS:
        _mark_wrapping_link(parent, places)
        places.append(element.place)
        element.line_place = len(places) - 1
    return element


def _mark_wrapping_link(each: _Open | None, places: list[Place]) -> None:
    """A link around whole blocks shows its target in a line of its own, which belongs with those blocks."""
    for _ in range(3):
        if each and each.name == "a" and places[each.line_place].steps != each.place.steps:
            places.append(each.place)
            each.line_place = len(places) - 1
        each = each and each.parent


def _region(tag: str, role: str, around: Region) -> Region:
    region = _REGIONS.get(role) or _REGIONS.get(tag)
    if region is None or (tag == "article" and around != Region.BODY):
        return around
    # An article's own header and footer are part of it.
    return around if region in (Region.HEADER, Region.FOOTER) and around != Region.BODY and not role else region
