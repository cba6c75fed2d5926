"""Finds a CSS selector for the element that holds a line."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmon.content.blocks import TARGET, Block, Step
from webmon.content.document import Capture, visible
from webmon.content.html.reading import as_shown
from webmon.content.html.unseen import remove_unseen
from webmon.content.kinds import is_html

_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z_-]*\d?")
_A_STATE = re.compile(  # such a class goes when the value changes
    r"(in|out|of|no|low)[-_]?stock|sold|available$|sale|active|selected|disabled|success|warning|danger|green|\bred\b",
    re.IGNORECASE,
)
_NUMBER = "data-webmon-node"


def selector_for(capture: Capture, line: str) -> str | None:
    """For an element that has this line and nothing else."""
    wanted = "".join(TARGET.sub("", line).replace("|", "").split())
    if not wanted or not is_html(capture.media_type):
        return None
    tree = as_shown(capture.decoded()[1])
    node, holder = tree.body, None
    while node is not None:
        holder, node = node, next((child for child in node.iter() if wanted in _text(child)), None)
    return _path(tree, holder) if holder is not None and _text(holder) == wanted else None


def selector_of_block(capture: Capture, block: Block, as_a_value: bool = False) -> str | None:
    """`block` is of the page as read with no filter. A value may be a price within it."""
    if not block.place:
        return "title" if block.region == "title" else None
    text = capture.decoded()[1]
    shown, tree = as_shown(text), as_shown(text)
    for number, node in enumerate(shown.css("*")):
        node.attrs[_NUMBER] = str(number)
    remove_unseen(shown, keep=[])  # a place counts only the elements that are shown
    found = shown.body
    for step in block.place:
        found = _child(found, step) if found is not None else None
    if found is None:
        return None
    prices = found.css("[itemprop=price],[class*=price i]") if as_a_value else []
    node = tree.css("*")[int((prices[0] if prices else found).attrs.sget(_NUMBER))]
    path = _path(tree, node)
    anchored = f"{_beside_the_heading(tree, node)} {path}".strip()
    return anchored if as_a_value and tree.css_first(anchored) == node else path


def _beside_the_heading(tree: LexborHTMLParser, node: LexborNode) -> str:
    """Names the element that holds both it and the page's heading. A listing may use the same class for its prices."""
    holder = node.parent
    while holder is not None and holder.tag != "body":
        if holder.css_first("h1") and (name := _unique_name(tree, holder)):
            return name
        holder = holder.parent
    return ""


def _child(parent: LexborNode, step: Step) -> LexborNode | None:
    kin = [child for child in parent.iter() if child.tag == step.tag]
    return kin[step.position - 1] if step.position <= len(kin) else None


def _text(node: LexborNode) -> str:
    return "".join(visible(node.text()).split()) if node.tag not in ("script", "style") else ""


def _tag(node: LexborNode) -> str:
    return node.tag if node.tag and _PLAIN_NAME.fullmatch(node.tag) else "*"


def _classes(node: LexborNode) -> list[str]:
    return [
        each for each in node.attrs.sget("class").split() if _PLAIN_NAME.fullmatch(each) and not _A_STATE.search(each)
    ]


def _unique_name(tree: LexborHTMLParser, node: LexborNode) -> str:
    names = [f"#{node.id}"] if _PLAIN_NAME.fullmatch(node.id or "") else []
    names += (f"{_tag(node)}.{each}" for each in _classes(node))
    return next((name for name in names if len(tree.css(name)) == 1), "")


def _path(tree: LexborHTMLParser, node: LexborNode) -> str:
    """The nearest unique id or class, then classes or positions down from it."""
    steps: list[str] = []
    while node.tag != "body" and node.parent is not None:
        if name := _unique_name(tree, node):
            return " > ".join([name, *steps])
        tag, kin = _tag(node), [child for child in node.parent.iter() if child.tag == node.tag]
        own = (each for each in _classes(node) if sum(each in other.attrs.sget("class").split() for other in kin) == 1)
        position = [child.mem_id for child in kin].index(node.mem_id) + 1
        steps.insert(0, next((f"{tag}.{each}" for each in own), f"{tag}:nth-of-type({position})" if kin[1:] else tag))
        node = node.parent
    return " > ".join(["body", *steps])
