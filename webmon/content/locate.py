"""Finds a CSS selector for the element that holds a line."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmon.content.blocks import TARGET
from webmon.content.document import Capture, visible
from webmon.content.html import parse
from webmon.content.kinds import is_html

_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z_-]*\d?")


def selector_for(capture: Capture, line: str) -> str | None:
    wanted = "".join(TARGET.sub("", line).replace("|", "").split())
    if not wanted or not is_html(capture.content_type):
        return None
    tree = parse(capture.decoded()[1])
    node, holder = tree.body, None
    while node is not None:
        holder, node = node, next((child for child in node.iter() if wanted in _text(child)), None)
    return _path(tree, holder) if holder is not None and _text(holder) == wanted else None


def _text(node: LexborNode) -> str:
    return "".join(visible(node.text()).split()) if node.tag not in ("script", "style") else ""


def _path(tree: LexborHTMLParser, node: LexborNode) -> str:
    """The nearest unique id or class, then positions down from it."""
    steps: list[str] = []
    while node.tag != "body" and node.parent is not None:
        names = [("#", node.id or ""), *((f"{node.tag}.", name) for name in node.attrs.sget("class").split())]
        for sign, name in names:
            if _PLAIN_NAME.fullmatch(name) and len(tree.css(sign + name)) == 1:
                return " > ".join([sign + name, *steps])
        kin = [child.mem_id for child in node.parent.iter() if child.tag == node.tag]
        tag = node.tag if _PLAIN_NAME.fullmatch(node.tag or "") else "*"
        steps.insert(0, f"{tag}:nth-of-type({kin.index(node.mem_id) + 1})" if len(kin) > 1 else f"{tag}")
        node = node.parent
    return " > ".join(["body", *steps])
