"""Finds a page's links, with their labels, and sorts out those that are not to be followed."""

from dataclasses import dataclass, field
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmon.content.html.controls import label_of, why_held
from webmon.content.urls import LinkResolver

_MASKED_MAIL = "/cdn-cgi/l/email-protection"
_MENU_ROLES = ("navigation", "menu", "menubar", "banner", "contentinfo")
_MENU_IDS = ("nav", "menu", "navigation", "header", "footer")


@dataclass
class Anchors:
    shown: list[tuple[LexborNode, str]] = field(default_factory=list)  # each link, and its target as a reader sees it
    links: dict[str, None] = field(default_factory=dict)
    buttons: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    menu: dict[str, None] = field(default_factory=dict)


class _Names:
    """The elements that name a link from elsewhere on the page."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self._texts: dict[str, str] = {}

    @cached_property
    def _by_id(self) -> dict[str, LexborNode]:
        return {node.attrs.sget("id"): node for node in reversed(self._tree.css("[id]"))}

    def text_of(self, name: str) -> str:
        if name not in self._texts:
            self._texts[name] = self._by_id[name].text().strip()[:200] if name in self._by_id else ""
        return self._texts[name]


def read_anchors(tree: LexborHTMLParser, link: LinkResolver, page: str, signed_in: bool) -> Anchors:
    found, names = Anchors(), _Names(tree)
    menus = filter(_is_a_menu, tree.css("nav,header,footer,[role],ul,div[id]"))  # a longer selector is much slower
    in_menus = {node.mem_id for menu in menus for node in menu.css("a")}
    for node in tree.css("a[href],area[href],frame[src],iframe[src]"):
        attributes = node.attributes
        reference = attributes.get("href") or attributes.get("src")
        if not reference:
            continue
        if _MASKED_MAIL in reference:
            address = unmask(reference.partition("#")[2])
            found.shown.append((node, address and link(f"mailto:{address}")[0]))
            continue
        shown, target = link(reference)
        found.shown.append((node, shown))
        if not target:
            continue
        if ids := attributes.get("aria-labelledby"):
            attributes["aria-label"] = " ".join(map(names.text_of, ids.split()[:5]))
        if target not in found.labels and (label := label_of(node, attributes)):
            found.labels[target] = label
        if in_menus and node.mem_id in in_menus:
            found.menu[target] = None
        if target in found.links:
            continue
        if reason := why_held(node, attributes, target, page, signed_in):
            found.buttons.setdefault(target, reason.name)
        else:
            found.links[target] = None
    return found


def _is_a_menu(node: LexborNode) -> bool:
    tag, attributes = node.tag, node.attributes
    if tag in ("header", "footer"):
        above = node.parent
        while above and above.tag not in ("main", "article"):
            above = above.parent
        return above is None
    names = f"{attributes.get('id')} {attributes.get('class')}" if tag == "ul" and attributes else ""
    is_named = attributes.get("role") in _MENU_ROLES or attributes.get("id") in _MENU_IDS
    return tag == "nav" or is_named or "nav" in names or "menu" in names


def unmask(code: str) -> str:
    """Cloudflare hides an address by XOR with a first byte that differs on every request."""
    try:
        key, *masked = bytes.fromhex(code)
    except ValueError:
        return ""
    return bytes(byte ^ key for byte in masked).decode(errors="replace")
