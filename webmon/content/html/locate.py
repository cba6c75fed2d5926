"""Makes the rule that finds a clicked block again. It names no position."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmon.content.blocks import Block, Step
from webmon.content.document import Capture
from webmon.content.filters import Clues
from webmon.content.html.named_values import amounts_in, is_struck, readable
from webmon.content.html.picks import (
    card_of,
    label_of,
    markup_around,
    neighbours,
    page_of,
    picked,
    under_headings,
    words_of,
)
from webmon.content.html.reading import as_shown
from webmon.content.html.unseen import remove_unseen

_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z_-]*\d?")
_A_STATE = re.compile(  # such a class goes when the value changes
    r"(in|out|of|no|low)[-_]?stock|sold|available$|sale|active|selected|disabled|success|warning|danger|green|\bred\b"
    r"|^(odd|even|first|last)$",
    re.IGNORECASE,
)
_PRICE = "[itemprop=price],[class*=price i]"
_NUMBER = "data-webmon-node"
_MOST_STEPS = 3


def rule_for(capture: Capture, block: Block, as_a_value: bool = False) -> str | None:
    """`block` is of the page as read with no filter. A value may be a price within it."""
    text = capture.decoded()[1]
    tree = as_shown(text)
    node = _element_of(block, text, tree)
    if node is None:
        return None
    node = _the_amount(node) if as_a_value else node
    for css, clues in _ways_to(node, tree, capture.url, as_a_value):
        found = picked(tree, css, clues, capture.url)
        if (readable(found) if as_a_value else found) == [node]:
            return clues.written_after(css)
    return None


def _ways_to(node: LexborNode, tree: LexborHTMLParser, url: str, as_a_value: bool) -> Iterator[tuple[str, Clues]]:
    """The most lasting first. A value holds for other pages too, if its markup or its label says what it is."""
    paths, card, label = _paths(node), card_of(node), label_of(node)
    heading = next((said for each, said in under_headings(tree, paths[0]) if each == node), "")
    is_named = node.tag in ("h1", "title") or bool(_name(node))
    plain = Clues(page_of(url) if card or not as_a_value else "", card)
    ways = [plain] * (is_named or bool(card and not label)) + [plain._replace(label=label)] * bool(label)
    ways += [each._replace(page=page_of(url), heading=heading) for each in ways if heading]
    yield from ((css, clues) for clues in ways for css in paths)
    before, after = neighbours(node)
    between = markup_around(node) if as_a_value and not card else ""
    yield (
        paths[0],
        Clues(page_of(url), card, "", heading * as_a_value, words_of(node), before, after, between * ("." in between)),
    )


def _element_of(block: Block, text: str, tree: LexborHTMLParser) -> LexborNode | None:
    if not block.place:
        return tree.css_first("title") if block.region == "title" else None
    shown = as_shown(text)
    for number, node in enumerate(shown.css("*")):
        node.attrs[_NUMBER] = str(number)
    remove_unseen(shown, keep=[])  # a place counts only the elements that are shown
    found = shown.body
    for step in block.place:
        found = _child(found, step) if found is not None else None
    return None if found is None else tree.css("*")[int(found.attrs.sget(_NUMBER))]


def _child(parent: LexborNode, step: Step) -> LexborNode | None:
    kin = [child for child in parent.iter() if child.tag == step.tag]
    return kin[step.position - 1] if step.position <= len(kin) else None


def _the_amount(block: LexborNode) -> LexborNode:
    """The widest element of a price that has just the amount to pay, since a sale puts another markup within it."""
    is_beside_it = is_struck(block) or (block.css_matches(_PRICE) and not amounts_in(block))
    scope = block.parent if is_beside_it and block.parent else block
    prices = [node for node in readable(scope.css(_PRICE)) if amounts_in(node) == 1]
    if not prices:
        cells = [cell for cell in list(block.iter())[1:] if words_of(cell)] if block.tag == "tr" else []
        return cells[0] if len(cells) == 1 else block
    node = prices[0]
    while node.parent and "price" in node.parent.attrs.sget("class").lower() and amounts_in(node.parent) == 1:
        node = node.parent
    return node


def _name(node: LexborNode) -> str:
    if _PLAIN_NAME.fullmatch(node.id or ""):
        return f"#{node.id}"
    lasting = [each for each in node.attrs.sget("class").split() if _PLAIN_NAME.fullmatch(each)]
    lasting = sorted((each for each in lasting if not _A_STATE.search(each)), key=lambda each: "price" not in each)
    return f".{lasting[0]}" if lasting else "[itemprop=price]" * (node.attrs.get("itemprop") == "price")


def _paths(node: LexborNode) -> list[str]:
    """Its tag and name, within more and more of the named elements around it. Pages of another kind have others."""
    steps = [(node.tag if node.tag and _PLAIN_NAME.fullmatch(node.tag) else "*") + _name(node)]
    above = node.parent
    while above is not None and above.tag != "body" and len(steps) < _MOST_STEPS:
        if name := _name(above) or "main" * (above.tag == "main"):
            steps.insert(0, name)
        above = above.parent
    return [" ".join(steps[-count:]) for count in range(2, _MOST_STEPS + 1)]
