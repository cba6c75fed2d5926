"""What a reader never sees, and what only looks so in the markup."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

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
    for node in tree.css(_NEVER_SHOWN):
        node.decompose(recursive=False)  # a selected one keeps its text, outside the tree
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
    for node in hidden:
        if not (node.mem_id in kept or node.id in named or _opens(node)) and len(node.text(strip=True)) <= most:
            remove(node)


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
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    if before is not None and (before.tag == "button" or "onclick" in before.attributes):
        return True
    return any(_OPENING_CLASS.search(each.attrs.sget("class")) for each in (node, before) if each)
