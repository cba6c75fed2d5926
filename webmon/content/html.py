"""Reads HTML into lines and links.

Marks are planted in the tree and its text is then taken in one call, which is several times faster than
walking it in Python.
"""

import hashlib
import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmon.content.document import Document, tidy_lines, visible
from webmon.content.filters import Filters
from webmon.content.selection import apply_filters, outermost, remove
from webmon.content.urls import LinkResolver, resolve

_BREAK, _ROW, _CELL, _HEADING, _PRE, _END_PRE = "\x01\x02\x03\x04\x05\x06"
_BLOCKS = (
    "address,article,aside,blockquote,caption,center,dd,details,dialog,div,dl,dt,fieldset,figcaption,figure,"
    "footer,form,header,legend,li,main,menu,nav,ol,optgroup,option,p,section,summary,ul"
)
_AROUND = (
    (_BLOCKS, _BREAK, _BREAK),
    *((f"h{rank}", f"{_BREAK}{_HEADING}{rank}", _BREAK) for rank in range(1, 7)),
    ("tr", _ROW, _ROW),
    ("pre,textarea", _BREAK + _PRE, _END_PRE + _BREAK),
    ("button,label,text", " ", " "),
    ("del,s,strike,[style*=line-through i]", "~~", "~~"),
    ("sup", "^(", ")"),
)
_NEVER_SHOWN = "script,style,template,noscript,noembed,noframes,datalist,title,desc,metadata,rp"
_MAYBE_HIDDEN = "body [hidden],body [style*=none i],body [style*=hidden i]"
_HIDING_STYLE = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_PREFORMATTED = re.compile(f"{_PRE}[^{_END_PRE}]*")
_RANK = re.compile(f"{_HEADING}([1-6])")
_MOMENT = re.compile(r"\d:\d\d|\d{4}-\d\d-\d\d")
_REFRESH = re.compile(r"\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.IGNORECASE)
_MASKED_MAIL = "/cdn-cgi/l/email-protection"
_SHELL_SIZE = 200  # characters; a page with less has nothing to show but what its script would


def read_html(url: str, text: str, encoding: str, filters: Filters) -> Document:
    tree = parse(text)
    base = tree.css_first("base[href]")
    link = LinkResolver(url, (base and resolve(url, base.attrs.sget("href"))) or url, encoding)
    heading = tree.css_first("title:not(svg title)")
    title = " ".join(visible(heading.text()).split()) if heading else ""
    forward = _refresh_target(tree, link, url)
    _open_noscript_of_a_shell(tree)
    anchors = _anchors(tree, link)
    stamped = _stamped(tree)

    selection = apply_filters(tree, filters)
    titled = bool(title) and tree.css_first("title:not(svg title)") is not None
    _remove_unseen(tree, keep=selection.nodes)
    for node, shown, _ in anchors:
        if shown:
            node.insert_child(f" <{shown}>") if node.tag == "a" else node.insert_before(f" <{shown}> ")
    _plant_marks(tree, link)

    if filters.select:
        parts = [*(_selected_text(node, link) for node in selection.nodes), *selection.values]
    else:
        parts = [
            title * titled,
            f"Refreshes to <{forward[0]}>" if forward else "",
            tree.root.text() if tree.root else "",
        ]
    lines, headings = _lines(_ROW.join(parts))
    return Document(
        lines=filters.without_ignored_text(lines),
        links=tuple(dict.fromkeys(address for _, _, address in anchors if address)),
        title=title,
        forward=forward[1] if forward else None,
        headings=headings,
        stamped=stamped,
        selected=selection.matched if filters.select else None,
    )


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
    fallbacks = [node for node in tree.css("body noscript") if len(node.text()) > _SHELL_SIZE]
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
    if "hidden" in attributes:
        return attributes["hidden"] != "until-found"
    return bool(_HIDING_STYLE.search(attributes.get("style") or ""))


def _plant_marks(tree: LexborHTMLParser, link: LinkResolver) -> None:
    for node in tree.css("[data-cfemail]"):
        node.inner_html = ""
        node.insert_child(_unmask(node.attrs.sget("data-cfemail")))
    for node in tree.css("img,input,video,audio,embed,object"):
        node.insert_before(_label(node, link))
    for node in tree.css("br,hr"):
        node.insert_before(_BREAK)
    for node in tree.css("tr > * + :is(td,th)"):
        node.insert_before(_CELL)
    for selector, before, after in _AROUND:
        for node in tree.css(selector):
            node.insert_before(before)
            node.insert_child(after)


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


def _selected_text(node: LexborNode, link: LinkResolver) -> str:
    """A node's opening mark stands before it, outside what was selected."""
    if node.tag == "meta":
        return node.attrs.sget("content")
    if node.tag in ("iframe", "frame", "area", "link"):
        return f"<{link(node.attrs.sget('src') or node.attrs.sget('href'))[0]}>"
    if node.tag in ("img", "input", "video", "audio", "embed", "object"):
        return _label(node, link)
    text = node.text()
    return next((before for _, before, after in _AROUND if text.endswith(after) and _opens(node, before)), "") + text


def _opens(node: LexborNode, mark: str) -> bool:
    return node.prev is not None and node.prev.text_content == mark


def _lines(text: str) -> tuple[list[str], dict[str, int]]:
    text = visible(text)
    if _PRE in text:
        text = _PREFORMATTED.sub(lambda block: block[0][1:].replace("\n", _BREAK), text)
        text = text.replace(_PRE, "").replace(_END_PRE, "")
    if _CELL in text:  # blocks at a cell's edge do not split its row
        edge = _BREAK + " \t\r\n\xa0"
        text = " | ".join(cell.strip(edge) for cell in text.split(_CELL))
    blocks = text.replace(_ROW, _BREAK).split(_BREAK)
    headings = {}
    for number, block in enumerate(blocks):
        if _HEADING in block:
            blocks[number] = _RANK.sub("", block)
            if (rank := _RANK.match(block)) and (line := " ".join(blocks[number].split())):
                headings[line] = int(rank[1])
    return [line for line in tidy_lines(blocks) if line[0] != "|" or line.strip("| ")], headings
