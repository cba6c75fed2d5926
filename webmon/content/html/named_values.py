"""Reads the named values of a web page."""

import re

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
_CENTS_CLASS = re.compile(r"fraction|cents|decimals")
_AMOUNT = re.compile(r"\d(?:[\d.,]|\s(?=\d{3}))*+(?!\s?%)")
_SPOKEN_CLASS = re.compile(r"screen-reader|sr-only|visually-?hidden")
_CENTS = re.compile(r"(\.\d\d)?(\d)(?:\s*[.,]?\s*\0\s*[.,]?|\s+[.,])(\d\d)(?!\d)")  # as in 12<sup>99</sup>
_MOST_TRIED = 200  # matches


def read_values(tree: LexborHTMLParser, filters: Filters) -> dict[str, Reading]:
    """Each is the first match that has any text and is not struck out. One that is shown comes before a hidden one."""
    finder, language = Finder(tree), tree.root.attrs.sget("lang") if tree.root else ""
    values = {}
    for name, selector in filters.named_values.items():
        found = [(finder.element_of(each), each) for each in finder.find(selector.css, selector.xpath)[:_MOST_TRIED]]
        matches = [(node, each) for node, each in found if not any(map(is_struck, _with_ancestors(node)))]
        matches.sort(key=lambda match: any(map(is_hidden, _with_ancestors(match[0]))))
        texts = (visible(text_of(each) if isinstance(each, LexborNode) else str(each)) for _, each in matches)
        if reading := next(filter(None, (reading_of_text(text, language, name) for text in texts)), None):
            values[name] = reading
    return values


def _with_ancestors(node: LexborNode | None) -> list[LexborNode]:
    nodes = []
    while node is not None and node.is_element_node and node.tag != "body":
        nodes.append(node)
        node = node.parent
    return nodes


def is_struck(node: LexborNode) -> bool:
    if node.tag in ("del", "s", "strike") or "line-through" in node.attrs.sget("style").lower():
        return True
    if node.attrs.get("data-a-strike") == "true":
        return True
    # A wrapper's class may only say that there is an old price in it.
    return (
        any(map(_STRUCK_CLASS.fullmatch, node.attrs.sget("class")[:500].split()))
        and len(_AMOUNT.findall(node.text())) < 2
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
    return not spoken and _SPOKEN_CLASS.search(node.attrs.sget("class")) is not None
