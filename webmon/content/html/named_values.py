"""Reads the named values of a web page."""

import re
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmon.content.document import visible
from webmon.content.filters import Filters
from webmon.content.html.layout import LINE_TAGS
from webmon.content.html.selection import Finder
from webmon.content.html.states import state_of
from webmon.content.html.unseen import is_hidden
from webmon.content.values.reading import Reading, reading_of_text

_STRUCK_CLASS = re.compile(  # one whole class
    r"(?!has-|product_|tag-|category-)(?:[\w-]*[-_])?"
    r"(?:line-?through|strike(?:-?through|-?out|d)?|crossed(?:-?out)?|old|was|compare(?:-at)?"
    r"|(?:old|was|previous|original|compare(?:[-_]?at)?)[-_]*price|price[-_]*(?:old|was))",
    re.IGNORECASE,
)
_REGULAR_CLASS = re.compile(r"(?:regular|normal|list)[-_]*price|price[-_]*(?:regular|normal)", re.IGNORECASE)
_SPECIAL_CLASS = re.compile(
    r"(?:special|sale|final|current|actual|new|now|our|(?<!\S))[-_]*price(?!\S)|price[-_]*(?:sale|now|new)",
    re.IGNORECASE,
)
_LABEL_CLASS = re.compile(r"price[-_]*label", re.IGNORECASE)
_CENTS_CLASS = re.compile(r"fraction|cents|decimals")
_AMOUNT = re.compile(r"\d(?:[\d.,]|\s(?=\d{3}))*+(?!\s?%)")
_SPOKEN_CLASS = re.compile(r"screen-reader|sr-only|visually-?hidden|offscreen")
_CENTS = re.compile(r"(\.\d\d)?(\d)(?:\s*[.,]?\s*\0\s*[.,]?|\s+[.,])(\d\d)(?!\d)")  # as in 12<sup>99</sup>
_MOST_TRIED = 200  # matches


def read_values(tree: LexborHTMLParser, filters: Filters, url: str) -> dict[str, Reading]:
    """Each is the first match that has any text and is not struck out. One that is shown comes before a hidden one."""
    finder, language = Finder(tree, url), tree.root.attrs.sget("lang") if tree.root else ""
    values = {}
    for name, selector in filters.named_values.items():
        matches = finder.find(selector, surely=True)[:_MOST_TRIED]
        if selector.clues is not None:  # a page where a pick could be any of several is of another kind
            matches = readable(matches)
            matches = matches if len(set(map(text_of, matches))) == 1 else []
        else:
            matches = [each for each in matches if _stands(finder.element_of(each))]
            matches.sort(key=lambda each: _is_out_of_sight(finder.element_of(each)))
        texts = (visible(text_of(each) if isinstance(each, LexborNode) else str(each)) for each in matches)
        if reading := next(filter(None, (reading_of_text(text, language, name) for text in texts)), None):
            values[name] = reading
    return values


def readable(nodes: list[LexborNode]) -> list[LexborNode]:
    """Those that are not struck out, and of these the ones that are shown, if any is."""
    standing = list(filter(_stands, nodes))
    return [node for node in standing if not _is_out_of_sight(node)] or standing


def amounts_in(node: LexborNode) -> int:
    return len(_AMOUNT.findall(text_of(node)))


def _stands(node: LexborNode | None) -> bool:
    return not any(map(is_struck, _with_ancestors(node)))


def _is_out_of_sight(node: LexborNode | None) -> bool:
    return any(map(is_hidden, _with_ancestors(node)))


def _with_ancestors(node: LexborNode | None) -> list[LexborNode]:
    nodes = []
    while node is not None and node.is_element_node and node.tag != "body":
        nodes.append(node)
        node = node.parent
    return nodes


def is_struck(node: LexborNode) -> bool:
    if node.tag in ("del", "s", "strike") or "line-through" in node.attrs.sget("style").lower():
        return True
    if node.attrs.get("data-a-strike") == "true" or _gives_way(node):
        return True
    # A wrapper's class may only say that there is an old price in it.
    return (
        any(map(_STRUCK_CLASS.fullmatch, node.attrs.sget("class")[:500].split()))
        and len(_AMOUNT.findall(node.text())) < 2
    )


def _gives_way(node: LexborNode) -> bool:
    """A regular price is the one to pay, unless a special one stands beside it."""
    if not (node.parent and _REGULAR_CLASS.search(node.attrs.sget("class")[:500])):
        return False
    if node.parent.parent and node.parent.text(strip=True) == node.text(strip=True):  # a mere wrapper
        node = node.parent
    assert node.parent
    beside = (each for each in islice(node.parent.iter(), 10) if each != node and not is_hidden(each))
    return any(
        (each.tag == "ins" or _SPECIAL_CLASS.search(each.attrs.sget("class")[:500])) and _AMOUNT.search(each.text())
        for each in beside
    )


def text_of(node: LexborNode) -> str:
    if node.tag in ("meta", "img", "link"):
        return node.attrs.sget("content") or node.attrs.sget("alt") or node.attrs.sget("href")
    if node.tag in ("script", "style"):
        return node.text()
    if node.tag == "select":
        node = node.css_first("option[selected]") or node.css_first("option") or node
    if node.tag == "input" and node.attrs.sget("type").lower() in ("checkbox", "radio"):
        return "ticked" if "checked" in node.attributes else "not ticked"
    return (
        _shown_text(node, spoken=False).strip() or _shown_text(node, spoken=True).strip() or node.attrs.sget("content")
    )


def _shown_text(top: LexborNode, spoken: bool) -> str:
    """What is there for screen readers alone often names the old price."""
    pieces: list[str] = []
    waiting: list[LexborNode | str] = [top]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str) or node.is_text_node:
            pieces.append(node if isinstance(node, str) else node.text_content or "")
        elif node.is_element_node and (node is top or not _is_left_out(node, spoken)):
            gap = " " if node.tag in LINE_TAGS or node.tag in ("td", "th") else ""
            pieces.append(
                "\0"
                if node.tag == "sup" or _CENTS_CLASS.search(node.attrs.sget("class"))
                else node.attrs.sget("value")
                if node.tag == "input"
                else gap
            )
            state = state_of(node) if node.tag != "option" else ""
            waiting += [f" {state} " if state else gap, *reversed(list(node.iter(include_text=True)))]
    return _CENTS.sub(_with_cents, " ".join("".join(pieces).split())).replace("\0", "")


def _with_cents(found: re.Match[str]) -> str:
    return f"{found[1]}{found[2]},{found[3]}" if found[1] else f"{found[2]}.{found[3]}"


def _is_left_out(node: LexborNode, spoken: bool) -> bool:
    if node.tag in ("script", "style", "template", "noscript", "title") or is_hidden(node) or is_struck(node):
        return True
    if _LABEL_CLASS.search(node.attrs.sget("class")) and not _AMOUNT.search(node.text()):
        return True
    return not spoken and _SPOKEN_CLASS.search(node.attrs.sget("class")) is not None
