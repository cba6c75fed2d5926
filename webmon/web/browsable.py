"""Makes a stored page readable without its scripts and style sheets, with links that lead to the stored pages."""

import re
from collections.abc import Callable
from html import escape

from selectolax.lexbor import LexborHTMLParser

from webmon.content.document import Capture
from webmon.content.html.reading import parse
from webmon.content.urls import resolve

# Nothing waits to fade in, lies over the text or fills the window, and an icon is as large as a letter.
_REVEALED = (
    "<style>* { opacity: 1 !important; visibility: visible !important; position: static !important;"
    " transform: none !important; animation: none !important }"
    "html, body { display: block !important; overflow: auto !important }"
    "svg:not([width], [height]) { max-width: 1.5em; max-height: 1.5em }</style>"
)
_CLOAKS = ("v-cloak", "x-cloak", "ng-cloak")
_LOADERS = "body :is([id*=load i],[class*=load i])"
_A_LOADER = re.compile(r"(?<![a-z])(?:pre-?load|loader|loading)", re.IGNORECASE)
_A_WORD = 40  # characters that a loader may say


def browsable(capture: Capture, stored_at: Callable[[str], str]) -> str:
    tree = parse(capture.decoded()[1])
    declared = tree.css_first("base[href]")
    base = (declared and resolve(capture.url, declared.attrs.sget("href"))) or capture.url
    tree = _with_frames_as_links(tree)
    for node in tree.css(f"base,meta[http-equiv],noscript,{_LOADERS}")[::-1]:
        is_a_loader = _A_LOADER.search(f"{node.id} {node.attrs.sget('class')}") and node.tag != "img"
        if (
            node.tag in ("base", "meta")
            or (node.tag == "noscript" and "<style" in node.text() and not re.search(r"<(p|h\d)\b", node.text()))
            or (is_a_loader and len(node.text(strip=True)) <= _A_WORD and not node.css_first("h1,h2,a"))
        ):
            node.decompose(recursive=False)
    for node in tree.css("a[href],area[href]"):
        reference, mark, fragment = node.attrs.sget("href").partition("#")
        if reference:
            target = (resolve(base, reference) or reference) + mark + fragment
            node.attrs["href"], node.attrs["target"] = stored_at(target), "_top"
    for node in tree.css(",".join(["html[hidden]", "body[hidden]", *(f"[{name}]" for name in _CLOAKS)])):
        for name in {*_CLOAKS, "hidden"} & node.attributes.keys():
            del node.attrs[name]
    return re.sub(r"<head\b[^>]*>", lambda head: head[0] + _REVEALED, tree.html or "", count=1)


def _with_frames_as_links(tree: LexborHTMLParser) -> LexborHTMLParser:
    def link(source: str) -> str:
        return f'Frame: <a href="{escape(source)}">{escape(source)}</a>'

    if tree.css_first("frameset"):
        return parse("".join(f"<p>{link(node.attrs.sget('src'))}" for node in tree.css("frame[src]")))
    for node in tree.css("iframe[src]:not([srcdoc])"):
        line = tree.create_node("p")
        line.inner_html = link(node.attrs.sget("src"))
        node.replace_with(line)
    return tree
