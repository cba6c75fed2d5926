"""Finds the entries of a page's listings: the teasers, product cards, rows and menu items that each lead to one page."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from webmon.content.blocks import Block
from webmon.content.tree import Node, Tree
from webmon.content.urls import link_key
from webmon.diff.words import prose

_ITEMS = ("li", "tr", "article", "a")  # elements that are an entry even with no other like them
_MOST_LINES, _MOST_UNDER_A_HEADING = 14, 120
_MOST_AFTER_A_LONE_HEADING = 6  # elements
_LEAST_IN_A_LIST = {"li": 1, "tr": 1, "article": 1, "": 3, "p": 3, "div": 3}
_MOST_IN_A_LINE, _LEAST_IN_A_MENU = 4, 3  # links
_LONGEST_LABEL = 30  # words
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True, slots=True)
class Entry:
    start: int
    end: int
    lead: int  # the line with the link that it is known by
    key: str  # that link's `link_key`
    listing: str  # equal for the lists of one kind, on any page
    group: int  # equal for the entries of one list

    @property
    def lines(self) -> range:
        return range(self.start, self.end)


def find_entries(blocks: Sequence[Block], tree: Tree, origin: str, is_page: Callable[[str], bool]) -> list[Entry]:
    """`is_page` says whether a `link_key` names a page of the site. No entry lies within another."""
    finder = _Finder(blocks, origin, is_page)
    finder.search(tree.root, "")
    return sorted(finder.found, key=lambda entry: entry.start)


def _kind(node: Node) -> str:
    tag, _, classes, _ = node.step
    return tag if tag in _ITEMS or not classes else f"{tag}.{_DIGITS.sub('', classes[0])}"


class _Finder:
    def __init__(self, blocks: Sequence[Block], origin: str, is_page: Callable[[str], bool]) -> None:
        self._blocks, self._is_page = blocks, is_page
        self._keys = [[key for link in block.links if (key := link_key(origin, link))] for block in blocks]
        self.found: list[Entry] = []

    def search(self, node: Node, path: str) -> None:
        linked = [child for child in node.children if self._has_link(child.lines)]
        candidates: dict[str, list[range]] = defaultdict(list, {"": self._sections(node)})
        in_sections = {at for section in candidates[""] for at in section}
        for child in linked:
            if child.step.tag and child.start not in in_sections and self._is_one_thing(child):
                candidates[_kind(child)].append(child.lines)
        lists = (
            alike
            for kind, alike in candidates.items()
            if len(alike) > 1 or not kind or kind in _ITEMS or self._is_a_card(node, alike[0])
        )
        taken = {at for alike in lists for entry in self._take(alike, path, node) for at in entry.lines}
        for child in linked:
            if child.start not in taken and child.children:
                self.search(child, f"{path}/{_kind(child)}")

    def _is_a_card(self, parent: Node, lines: range) -> bool:
        """For the only one of its kind: a few lines, which open with a link to a page of the site."""
        is_whole = any(child.lines == lines and len(child.children) > 1 for child in parent.children)
        opens = self._is_a_label(lines.start) and self._is_page(self._keys[lines.start][0])
        return is_whole and opens and parent.lines == lines and not any(self._blocks[at].rank for at in lines)

    def _has_link(self, lines: range) -> bool:
        return any(self._keys[at] for at in lines)

    def _is_a_label(self, at: int) -> bool:
        pages = {key.partition("#")[0] for key in self._keys[at]}
        block = self._blocks[at]
        return (
            len(pages) == 1
            and len(prose(block.text)) <= _LONGEST_LABEL
            and not (block.rank and block.text.endswith(">]"))
        )

    def _sections(self, node: Node) -> list[range]:
        """Entries with no element around them: a linked heading or term, and what follows it."""
        children = node.children
        ranks = [self._rank(child) for child in children]
        spans: list[tuple[int, int]] = []
        for first, child in enumerate(children):
            is_linked = self._keys[child.start] and not self._blocks[child.start].text.endswith(">]")  # "[edit]"
            if ranks[first] and is_linked and not (spans and first < spans[-1][1]):
                later = (at for at in range(first + 1, len(children)) if 0 < ranks[at] <= ranks[first])
                spans.append((first, next(later, len(children))))
        if spans:  # nothing shows where the last one ends, so it is taken to be no longer than the others
            most = max((past - first for first, past in spans[:-1]), default=0)
            alone = 1 if ranks[spans[0][0]] == 1 and node.children[0].step.tag else _MOST_AFTER_A_LONE_HEADING
            first, past = spans[-1]
            apart = (at for at in range(first + 1, past) if self._leads_elsewhere(children[at], children[first]))
            spans[-1] = first, min(past, first + (most or alone), next(apart, past))
        sections = [range(children[first].start, children[past - 1].end) for first, past in spans]
        return [section for section in sections if len(section) <= _MOST_UNDER_A_HEADING and not self._lists(section)]

    def _leads_elsewhere(self, node: Node, heading: Node) -> bool:
        """As the links to a listing's other pages do."""
        keys = {key for at in node.lines for key in self._keys[at]}
        return node.step.tag in ("div", "nav", "ul") and bool(keys) and keys.isdisjoint(self._keys[heading.start])

    def _rank(self, node: Node) -> int:
        if node.end - node.start > 1:
            return 0
        return 7 if node.step.tag == "dt" else self._blocks[node.start].rank

    def _lists(self, lines: range) -> bool:
        """Whether two of its headings of one rank lead to different pages."""
        headings = sorted(
            {(self._blocks[at].rank, self._keys[at][0]) for at in lines if self._blocks[at].rank and self._keys[at]}
        )
        return any(one[0] == other[0] for one, other in pairwise(headings))

    def _is_one_thing(self, node: Node) -> bool:
        size = node.end - node.start
        if size == 1:
            return node.step.tag in _ITEMS or self._is_a_label(node.start)
        if size > _MOST_UNDER_A_HEADING or self._lists(node.lines):
            return False
        opens_with_a_menu = len(set(self._keys[node.start])) >= _LEAST_IN_A_MENU
        if node.step.tag == "tr" and opens_with_a_menu and 3 * size >= len(self._blocks):  # it lays out the page
            return False
        headings = [at for at in node.lines if self._blocks[at].rank]
        if any(self._blocks[at].rank == 1 and not self._keys[at] for at in headings) and node.step.tag != "a":
            return False
        if title := next((at + 1 for at in headings if self._keys[at]), 0):
            return node.step.tag in _ITEMS or not self._holds_item(node, title - 1)
        return size <= _MOST_LINES and not self._holds_a_list(node)

    def _holds_item(self, node: Node, at: int) -> bool:
        holder = next((child for child in node.children if at in child.lines), None)
        if holder is None or holder.end - holder.start == 1:
            return False
        return holder.step.tag in _ITEMS or self._holds_item(holder, at)

    def _holds_a_list(self, node: Node) -> bool:
        """A list item with a link, a line of many links, or several like elements that each lead somewhere else."""
        leads: dict[str, set[str]] = defaultdict(set)
        for child in node.children:
            leads[_kind(child)].update(next((self._keys[at][:1] for at in child.lines if self._keys[at]), ()))
        return (
            any(len(keys) >= _LEAST_IN_A_LIST.get(kind, 2) for kind, keys in leads.items())
            or (not node.children and len(set(self._keys[node.start])) > _MOST_IN_A_LINE)
            or any(map(self._holds_a_list, node.children))
        )

    def _take(self, alike: list[range], path: str, parent: Node) -> list[Entry]:
        """Each is known by a link that the others lack: its heading's, or else one to a page of the site."""
        links = [[(at, key) for at in lines for key in self._keys[at]] for lines in alike]
        holders = Counter(key for own in links for key in {key for _, key in own})
        entries = []
        for lines, own in zip(alike, links, strict=True):
            times = Counter(key for _, key in own)
            if distinct := [(at, key) for at, key in own if holders[key] == 1 or self._blocks[at].rank]:
                at, key = max(
                    distinct,
                    key=lambda link: (bool(self._blocks[link[0]].rank), self._is_page(link[1]), times[link[1]]),
                )
                worded = (each for each, other in own if other == key and self._blocks[each].images == ())
                lead = at if self._blocks[at].rank else next(worded, at)
                entries.append(Entry(lines.start, lines.stop, lead, key, path, id(parent)))
        self.found += entries
        return entries
