"""What a reader never sees, and what only looks so in the markup."""

import re
from functools import cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmon.content.html.picks import sibling
from webmon.content.html.selection import outermost, remove

_NEVER_SHOWN = (
    "script,style,template,noscript,noembed,noframes,datalist,title,desc,metadata,rp,"
    "div.printfooter"  # MediaWiki shows it on paper alone
)
_MAYBE_HIDDEN = "[hidden],[style*=none i],[style*=hidden i]"
_HIDING_STYLE = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_OPENERS = ("aria-controls", "data-target", "data-bs-target", "onclick")
_OPENING_CLASS = re.compile(
    r"accordion|collaps|faq|answer|toggle|spoiler|tab-?(pane|content)|\bwow\b|animat|reveal", re.IGNORECASE
)
_HIDDEN = " (hidden) "
_POPPING = ("dialog", "alertdialog", "tooltip", "alert")  # roles
_POPPING_NAME = re.compile(r"modal|pop-?(up|over)|dialog|tooltip|lightbox|overlay", re.IGNORECASE)
_TITLES = ("h2", "h3", "h4", "h5", "h6", "dt")
_HANDLES = "a[href='#'],a[href^='javascript:'],[role=button],[aria-expanded]"
_SWITCHES = "input[type=checkbox i],input[type=radio i],select,button[type=button i],button:not(form button),[role=switch],[role=tab]"
_STREAMED = re.compile(r"S:[0-9a-f]+")  # React sends late parts hidden, and moves them into place
_SHELL_SIZE = 200  # characters; a page with less has nothing to show but what its script would


def open_noscript_of_a_shell(tree: LexborHTMLParser) -> None:
    """Some script applications put the whole page in <noscript>, and nothing outside it."""
    fallbacks = [node for node in tree.css("noscript") if len(node.text()) > _SHELL_SIZE]
    if not fallbacks or tree.body is None:
        return
    unseen = sum(len("".join(node.text().split())) for node in outermost(tree.body.css(_NEVER_SHOWN)))
    if len("".join(tree.body.text().split())) - unseen < _SHELL_SIZE:
        for node in fallbacks:
            block = tree.create_node("div")
            block.inner_html = node.text()
            node.replace_with(block)


def remove_unseen(tree: LexborHTMLParser, keep: list[LexborNode]) -> None:
    unseen = tree.css(_NEVER_SHOWN)
    for node in unseen:
        node.decompose(recursive=False)  # it keeps its text, outside the tree
    for node in tree.css("iframe"):
        node.inner_html = ""
    hidden = [node for node in tree.css(_MAYBE_HIDDEN) if is_hidden(node)]
    if not hidden or tree.body is None:
        return
    controls = tree.css(",".join(["a[href^='#']", *(f"[{name}]" for name in _OPENERS)]))
    named = set(
        re.findall(r"[\w:-]+", " ".join(node.attrs.sget(name) for node in controls for name in (*_OPENERS, "href")))
    )
    kept = {node.mem_id for node in keep}
    most = max(_SHELL_SIZE, len(tree.body.text(strip=True)) // 2)  # a script soon shows a wrapper around more
    scripts = (node.text() for node in unseen if node.tag == "script" and "json" not in node.attrs.sget("type"))
    in_scripts = cache(lambda: set(re.findall(r"[\w-]+", " ".join(scripts))))
    has_a_switch = tree.css_first(_SWITCHES) is not None
    for node in hidden:
        if node.mem_id in kept or node.id in named or _opens(node) or len(node.text(strip=True)) > most:
            continue
        if node.text(strip=True) and (_may_be_shown(node, has_a_switch) or (node.id and node.id in in_scripts())):
            _mark(node)
        else:
            remove(node)


def _mark(node: LexborNode) -> None:
    """So that it is a change when it comes to be shown at once."""
    texts = (each for each in node.traverse(include_text=True) if each.is_text_node and each.text().strip())
    if (first := next(texts, None)) and first.text() != _HIDDEN and not (first.prev and first.prev.text() == _HIDDEN):
        first.insert_before(_HIDDEN)


def _may_be_shown(node: LexborNode, has_a_switch: bool) -> bool:
    """A pop-up, what stands under a question or a link that leads nowhere, or the other side of a switch."""
    if node.attrs.get("role") in _POPPING or _POPPING_NAME.search(f"{node.id} {node.attrs.sget('class')}"):
        return True
    before = sibling(node, "prev")
    if before and (before.tag in _TITLES or before.css_first(_HANDLES) or before.text(strip=True).endswith("?")):
        return True
    others = (each for each in (before, sibling(node, "next")) if each and each.tag == node.tag)
    return has_a_switch and _is_told_apart(node) and any(map(_is_told_apart, others))


def _is_told_apart(node: LexborNode) -> bool:
    """It has something by which a script could find it."""
    return any(name in ("id", "class") or name.startswith(("data-", "x-", "v-")) for name in node.attributes)


def is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    if node.tag in ("html", "body"):
        return False
    if "hidden" in attributes:
        return attributes["hidden"] != "until-found"
    return bool(_HIDING_STYLE.search(attributes.get("style") or ""))


def _opens(node: LexborNode) -> bool:
    """A tab, a fold, or a part that a script shows."""
    if node.attrs.get("role") == "tabpanel" or _STREAMED.fullmatch(node.id or ""):
        return True
    before = sibling(node, "prev")
    if before is not None and (
        (before.tag == "button" and before.attrs.get("type") != "submit") or "onclick" in before.attributes
    ):
        return True
    return any(_OPENING_CLASS.search(each.attrs.sget("class")) for each in (node, before) if each)
