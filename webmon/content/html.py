"""Reads HTML into lines and links."""

import hashlib
import re
from dataclasses import replace
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmon.content.document import Document, visible
from webmon.content.filters import Filters
from webmon.content.layout import ROW, lines_and_headings, marked_text
from webmon.content.selection import apply_filters, outermost, remove
from webmon.content.urls import LinkResolver, resolve

_NEVER_SHOWN = "script,style,template,noscript,noembed,noframes,datalist,title,desc,metadata,rp"
_WITHOUT_TEXT = ("img", "input", "video", "audio", "embed", "object")
_MAYBE_HIDDEN = "[hidden],[style*=none i],[style*=hidden i]"
_HIDING_STYLE = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_MOMENT = re.compile(r"\d:\d\d|\d{4}-\d\d-\d\d")
_REFRESH = re.compile(r"\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.IGNORECASE)
_MASKED_MAIL = "/cdn-cgi/l/email-protection"
_SHELL_SIZE = 200  # characters; a page with less has nothing to show but what its script would


def read_html(url: str, text: str, encoding: str, filters: Filters) -> Document:
    # In two steps, so that the tree, which is many times the page's size, is freed before the second.
    outline, parts = _read_tree(parse(text), url, encoding, filters)
    lines, headings = lines_and_headings(ROW.join(map(marked_text, parts)))
    return replace(outline, lines=filters.without_ignored_text(lines), headings=headings)


def _read_tree(tree: LexborHTMLParser, url: str, encoding: str, filters: Filters) -> tuple[Document, list[str]]:
    """The document but for its lines, and the markup that gives those."""
    base = tree.css_first("base[href]")
    link = LinkResolver(url, (base and resolve(url, base.attrs.sget("href"))) or url, encoding)
    title = _title(tree)
    forward = _refresh_target(tree, link, url)
    _open_noscript_of_a_shell(tree)
    anchors = _anchors(tree, link)
    stamped = _stamped(tree)

    selection = apply_filters(tree, filters)
    opening = [_title(tree) if filters.ignore else title, f"Refreshes to <{forward[0]}>" if forward else ""]
    _remove_unseen(tree, keep=selection.nodes)
    for node, shown, _ in anchors:
        if shown and node.tag == "a":
            node.insert_child(f" <{shown}>")
        elif shown:
            node.insert_before(f" <{shown}> ")
    _spell_out(tree, link)

    if filters.select:
        parts = [*(_selected(node, link) for node in selection.nodes), *map(_as_markup, selection.values)]
    else:
        parts = [*map(_as_markup, opening), (tree.root and tree.root.html) or ""]
    outline = Document(
        lines=[],
        links=tuple(dict.fromkeys(address for _, _, address in anchors if address)),
        title=title,
        forward=forward[1] if forward else None,
        stamped=stamped,
        selected=selection.matched if filters.select else None,
    )
    return outline, parts


def _title(tree: LexborHTMLParser) -> str:
    node = (tree.head and tree.head.css_first("title")) or tree.css_first("title:not(svg title)")
    return " ".join(visible(node.text()).split()) if node else ""


def _as_markup(text: str) -> str:
    return escape(text, quote=False)


def parse(text: str) -> LexborHTMLParser:
    # With scripting off, an <iframe/> inside <noscript> would swallow the rest of the page.
    return LexborHTMLParser(text, scripting=True)


def _refresh_target(tree: LexborHTMLParser, link: LinkResolver, url: str) -> tuple[str, str | None] | None:
    meta = tree.css_first("meta[http-equiv=refresh i]")
    found = _REFRESH.match(meta.attrs.sget("content")) if meta else None
    target = link(found[1]) if found else None
    return target if target and target[0] and target[1] != url else None


def _open_noscript_of_a_shell(tree: LexborHTMLParser) -> None:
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


def _anchors(tree: LexborHTMLParser, link: LinkResolver) -> list[tuple[LexborNode, str, str | None]]:
    """Each link's node, its target as shown, and the address to follow."""
    found: list[tuple[LexborNode, str, str | None]] = []
    for node in tree.css("a[href],area[href],frame[src],iframe[src]"):
        attributes = node.attributes
        reference = attributes.get("href") or attributes.get("src")
        if not reference:
            continue
        if _MASKED_MAIL in reference:
            address = _unmask(reference.partition("#")[2])
            found.append((node, address and link(f"mailto:{address}")[0], None))
            continue
        shown, target = link(reference)
        rel = attributes.get("rel")
        found.append((node, shown, None if rel and "nofollow" in rel.lower().split() else target))
    return found


def _unmask(code: str) -> str:
    """Cloudflare hides an address by XOR with a first byte that differs on every request."""
    try:
        key, *masked = bytes.fromhex(code)
    except ValueError:
        return ""
    return bytes(byte ^ key for byte in masked).decode(errors="replace")


def _stamped(tree: LexborHTMLParser) -> frozenset[str]:
    nodes = tree.css("[datetime],[title*=':'],[title^='20']")
    dated = (node for node in nodes if _MOMENT.search(node.attrs.sget("datetime") or node.attrs.sget("title")))
    return frozenset(" ".join(node.text().split()) for node in dated)


def _remove_unseen(tree: LexborHTMLParser, keep: list[LexborNode]) -> None:
    for node in tree.css(_NEVER_SHOWN):
        node.decompose(recursive=False)  # a selected one keeps its text, outside the tree
    for node in tree.css("iframe"):
        node.inner_html = ""
    hidden = [node for node in tree.css(_MAYBE_HIDDEN) if _is_hidden(node)]
    if not hidden or tree.body is None:
        return
    # A reader can open a tab or a fold, and a script soon shows a wrapper around most of the page.
    controls = tree.css("[aria-controls],a[href^='#']")
    openable = {
        name for node in controls for name in (node.attrs.sget("aria-controls") or node.attrs.sget("href")[1:]).split()
    }
    kept = {node.mem_id for node in keep}
    most = max(_SHELL_SIZE, len(tree.body.text(strip=True)) // 2)
    for node in hidden:
        opens = node.id in openable or node.attrs.get("role") == "tabpanel"
        if not opens and node.mem_id not in kept and len(node.text(strip=True)) <= most:
            remove(node)


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    if node.tag in ("html", "body"):
        return False
    if "hidden" in attributes:
        return attributes["hidden"] != "until-found"
    return bool(_HIDING_STYLE.search(attributes.get("style") or ""))


def _spell_out(tree: LexborHTMLParser, link: LinkResolver) -> None:
    """Puts into the text what a reader sees but the text lacks."""
    for node in tree.css(",".join(_WITHOUT_TEXT)):
        node.insert_before(_label(node, link))
    for node in tree.css("[data-cfemail],[style*=line-through i],xmp,plaintext"):
        if node.tag in ("xmp", "plaintext"):  # their text is not escaped when serialised
            node.replace_with(f" {node.text()} ")
        elif code := node.attrs.get("data-cfemail"):
            node.inner_html = _as_markup(_unmask(code))
        else:
            node.insert_before("~~")
            node.insert_child("~~")


def _label(node: LexborNode, link: LinkResolver) -> str:
    """The text that stands for an element which has none of its own."""
    get = node.attrs.sget
    if node.tag == "input":
        if get("type").lower() in ("hidden", "password", "checkbox", "radio"):
            return " "
        label = get("value") or get("placeholder") or get("alt")
        return f" [{label}] " if label.strip() else " "
    if {get("width"), get("height")} <= {"0", "1", "2"}:  # a tracking pixel
        return ""
    inner = node.css_first("source[src]")
    source = get("data-src") or get("src") or get("data") or (inner.attrs.sget("src") if inner else "")
    source = source or get("srcset").strip().partition(" ")[0]
    if source.startswith("data:"):
        shown = f"data:{hashlib.sha256(source.encode()).hexdigest()[:12]}"
    else:
        shown = source and link(source)[0]
    words = ["image" if node.tag == "img" else node.tag or "", get("alt").strip(), shown and f"<{shown}>"]
    return f" [{' '.join(filter(None, words))}] "


def _selected(node: LexborNode, link: LinkResolver) -> str:
    """As markup. What `_spell_out` put before a node is outside the selection."""
    get = node.attrs.sget
    if node.tag == "meta":
        return _as_markup(get("content"))
    if node.tag in ("iframe", "frame", "area", "link"):
        return _as_markup(f"<{link(get('src') or get('href'))[0]}>")
    if node.tag in _WITHOUT_TEXT:
        return _as_markup(_label(node, link))
    if node.tag in ("script", "style", "noscript", "xmp"):
        return _as_markup(node.text())
    return node.html or ""
