"""Applies `select` and `ignore` to a parsed page."""

from dataclasses import dataclass, field
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmon.content.filters import Filters, Selector
from webmon.content.html.picks import picked
from webmon.errors import WebmonError

_NUMBER = "data-webmon-node"


@dataclass
class Selection:
    nodes: list[LexborNode] = field(default_factory=list)  # outermost only, in the page's order
    values: list[str] = field(default_factory=list)  # texts and attributes that an XPath named
    matched: bool = False


def apply_filters(tree: LexborHTMLParser, filters: Filters, url: str) -> Selection:
    """Takes what is ignored out of the tree, and returns what is selected."""
    finder = Finder(tree, url)
    # Both are found before either is applied, since removing a node renumbers its siblings.
    selected = [found for selector in filters.selectors for found in finder.find(selector)]
    ignored = [found for selector in filters.ignorers for found in finder.find(selector)]
    nodes = [found for found in selected if isinstance(found, LexborNode)]
    doomed = [found for found in ignored if isinstance(found, LexborNode)]
    selection = Selection(
        nodes=outermost(nodes, also_outside=doomed),
        values=[str(found) for found in selected if not isinstance(found, LexborNode)],
        matched=bool(selected),
    )
    for found in ignored:
        if not isinstance(found, LexborNode):
            finder.remove_value(found)
    for node in outermost(doomed):
        remove(node)
    return selection


def remove(node: LexborNode) -> None:
    if node.tag == "html":  # the root cannot be taken out of its tree
        for child in list(node.iter(include_text=True)):
            child.decompose(recursive=False)
    else:
        node.decompose(recursive=False)


def outermost(nodes: list[LexborNode], also_outside: list[LexborNode] | None = None) -> list[LexborNode]:
    excluded = {node.mem_id for node in also_outside or ()}
    unique = {node.mem_id: node for node in nodes if node.mem_id not in excluded}
    covers = excluded | unique.keys()
    return [node for node in unique.values() if not _is_inside(node, covers)]


def _is_inside(node: LexborNode, covers: set[int]) -> bool:
    parent = node.parent
    while parent is not None and parent.mem_id not in covers:
        parent = parent.parent
    return parent is not None


class Finder:
    """Lexbor has no XPath, so those run on a numbered copy of its tree in lxml."""

    def __init__(self, tree: LexborHTMLParser, url: str) -> None:
        self._tree, self._url = tree, url
        self._nodes: list[LexborNode] = []
        self._copy: Any = None

    def find(self, selector: Selector, surely: bool = False) -> list[Any]:
        if selector.clues is not None:
            return picked(self._tree, selector.css, selector.clues, self._url, surely)
        if selector.css:
            return self._tree.css(selector.css)
        if not (xpath := selector.xpath):
            return []
        from lxml import etree  # slow to import

        if self._copy is None:
            self._nodes = self._tree.css("*")
            for number, node in enumerate(self._nodes):
                node.attrs[_NUMBER] = str(number)
            parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
            self._copy = etree.fromstring((self._tree.html or "").encode(), parser)
        try:
            result = self._copy.xpath(xpath)
        except etree.XPathError as error:  # a mistake inside a predicate shows only on a page that reaches it
            raise WebmonError(f"The XPath {xpath} cannot be run: {error}.") from None
        if not isinstance(result, list):
            return [str(result)] if result != "" else []
        found = (
            str(each) if isinstance(each, tuple) else each if isinstance(each, str) else self._original(each)
            for each in result
        )
        return [each for each in found if each is not None]

    def _original(self, element: Any) -> LexborNode | None:
        number = element.get(_NUMBER) if element is not None else None
        return None if number is None else self._nodes[int(number)]

    def element_of(self, found: Any) -> LexborNode | None:
        """The element itself, or the one that holds a text or an attribute."""
        if isinstance(found, LexborNode):
            return found
        owner = self._original(found.getparent()) if hasattr(found, "getparent") else None
        return owner.parent if owner is not None and found.is_tail else owner

    def remove_value(self, value: Any) -> None:
        owner = self._original(value.getparent()) if hasattr(value, "getparent") else None
        if owner is None:
            return
        if value.is_attribute:
            owner.attrs[value.attrname] = ""
        elif (text := owner.next if value.is_tail else owner.first_child) is not None and text.is_text_node:
            text.decompose(recursive=False)
