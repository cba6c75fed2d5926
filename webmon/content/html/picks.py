"""Finds again the element that was clicked in a preview: by its markup, its label and its neighbours."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmon.content.document import visible
from webmon.content.filters import Clues
from webmon.content.html.layout import LINE_TAGS

_HEADINGS = "h1,h2,h3,h4,h5,h6"
_OWN_LABEL = re.compile(
    r"([^\W\d][^\d:]{0,40}?)\s*(?::|[€$£¥₹]\s?\d|\d[\d.,]*\s?[€$£¥])"
)  # before a colon or an amount
_LONGEST = 120  # characters kept of a text
_ALIKE = 0.8  # as a share of the words


def page_of(url: str) -> str:
    """Without its host, so that a pick holds when the site moves."""
    return urlsplit(url)._replace(scheme="", netloc="").geturl() or "/"


def words_of(node: LexborNode | None) -> str:
    if node is None or node.tag in ("script", "style", "template"):
        return ""
    return " ".join(visible(node.text(separator=" ")[: 20 * _LONGEST]).split())[:_LONGEST]


def neighbours(node: LexborNode) -> tuple[str, str]:
    """The nearest texts before and after it."""
    return next(_beside(node, "prev"), ""), next(_beside(node, "next"), "")


def _beside(node: LexborNode | None, side: str, within_its_line: bool = False) -> Iterator[str]:
    while node is not None and node.tag != "body":
        if within_its_line and node.tag in LINE_TAGS and node.tag != "dd":
            return
        other = getattr(node, side)
        while other is not None:
            if text := words_of(other) if other.is_element_node or other.is_text_node else "":
                yield text
            other = getattr(other, side)
        node = node.parent


def sibling(node: LexborNode, side: str) -> LexborNode | None:
    """The element that is `prev` or `next` to it."""
    other: LexborNode | None = getattr(node, side)
    while other is not None and not other.is_element_node:
        other = getattr(other, side)
    return other


def markup_around(node: LexborNode) -> str:
    """The tag and first class of the element on each side."""
    sides = (sibling(node, side) for side in ("prev", "next"))
    return " ".join(
        ".".join([each.tag or "", *each.attrs.sget("class").split()[:1]]) if each else "-" for each in sides
    )


def label_of(node: LexborNode) -> str:
    """The words that name it: its row's first cell, its term in a list, or those that open its line."""
    if node.tag in ("td", "th") and node.parent:
        return "" if (first := next(node.parent.iter())) == node else words_of(first)
    if own := _OWN_LABEL.match(words_of(node)):
        return own[1]
    before = next(_beside(node, "prev", within_its_line=True), "")
    return "" if re.search(r"\d", before) else before.rstrip(": ")


def card_of(node: LexborNode) -> str:
    """The name of the entry in a listing that it belongs to, if it does. Such an entry's heading is a link."""
    above, is_in_a_link = node.parent, False
    while above is not None and above.tag != "body":
        is_in_a_link = is_in_a_link or above.tag == "a"
        if heading := above.css_first(_HEADINGS):
            is_linked = is_in_a_link or heading.css_first("a") or (heading.parent and heading.parent.tag == "a")
            return words_of(heading) if is_linked and not above.css_first("h1") else ""
        above = above.parent
    return ""


def under_headings(tree: LexborHTMLParser, css: str) -> Iterator[tuple[LexborNode, str]]:
    """Each match, with the last heading or caption before it, other than the page's own."""
    matches, heading = {node.mem_id for node in tree.css(css)}, ""
    for node in tree.css(f":is(h2,h3,h4,h5,h6,caption,{css})"):
        if node.mem_id in matches:
            yield node, heading
        else:
            heading = words_of(node)


def picked(tree: LexborHTMLParser, css: str, clues: Clues, url: str, surely: bool = False) -> list[LexborNode]:
    """Where one neighbour is all that is left of the clues, it could be any. Then it gives them all, or with `surely` none."""
    if clues.page and clues.page != page_of(url):
        alike = (node for node in tree.css(css) if markup_around(node) == clues.between) if clues.between else ()
        return [node for node in alike if not card_of(node)]
    nodes = (
        [node for node, heading in under_headings(tree, css) if heading == clues.heading]
        if clues.heading
        else tree.css(css)
    )
    nodes = [node for node in nodes if not clues.label or label_of(node) == clues.label]
    if clues.card or not clues.page:
        nodes = [node for node in nodes if card_of(node) == clues.card]
    if not clues.text:
        return nodes
    # A neighbour that has taken its place is not it.
    others = {clues.before, clues.after} - {clues.text}
    fits = [(_fit(node, clues), node) for node in nodes if words_of(node) not in others]
    best = max((fit for fit, _ in fits), default=(0, 0))
    if best[0] or best[1] == 2:
        return [node for fit, node in fits if fit == best or (best[0] < 1 and fit[1] == 2)]
    return [node for _, node in fits] if best[1] and not surely else []


def _fit(node: LexborNode, clues: Clues) -> tuple[float, int]:
    """The likeness of its words, and how many of its neighbours it has."""
    pairs = zip(neighbours(node), (clues.before, clues.after), strict=True)
    return _likeness(words_of(node), clues.text), sum(bool(_likeness(*pair)) for pair in pairs)


def _likeness(one: str, other: str) -> float:
    """It is 1 for the same text alone. Other figures make little difference."""
    ours, theirs = (set(re.sub(r"\d[\d.,]*", "0", each).split()) for each in (one, other))
    share = 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)
    return 1 if one == other else min(share, 0.99) if share >= _ALIKE else 0
