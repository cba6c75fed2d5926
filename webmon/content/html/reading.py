"""Reads HTML into lines and links."""

import hashlib
import re
from dataclasses import replace
from functools import partial
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmon.content.blocks import Block, Place, Region
from webmon.content.challenge import LOG_OUT
from webmon.content.document import Document, visible
from webmon.content.filters import Filters
from webmon.content.html.anchors import read_anchors, unmask
from webmon.content.html.inner_trees import open_inner_trees
from webmon.content.html.layout import ROW, lines_and_headings, marked_text
from webmon.content.html.named_values import read_values
from webmon.content.html.own_styles import apply_own_styles
from webmon.content.html.product_data import ProductData, may_have_product, read_product
from webmon.content.html.selection import apply_filters
from webmon.content.html.signs import MOMENT, spell_signs
from webmon.content.html.states import spell_states
from webmon.content.html.unseen import open_noscript_of_a_shell, remove_unseen
from webmon.content.refresh import refresh_target
from webmon.content.urls import LinkResolver, asset_address, resolve, without_tracking

_WITHOUT_TEXT = ("img", "input", "video", "audio", "embed", "object", "image")
_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "src", "data", "href", "xlink:href")
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
# What a signed-in user has looked at last, in DokuWiki, Trac, Redmine and Request Tracker. Those are our own visits.
TRAILS = (
    ".dokuwiki .breadcrumbs .trace, #main:has(> #content.ticket) > #ctxtnav, "
    "#content.report .reports > div:has(input[name=action][value=clear]), #project-jump .drdn-items.projects, "
    "#li-search-tickets-recent"
)


def read_html(url: str, text: str, encoding: str, filters: Filters) -> Document:
    # In two steps, so that the tree, which is many times the page's size, is freed before the second.
    outline, parts = _read_tree(text, url, encoding, filters)
    lines, headings = lines_and_headings(ROW.join(map(marked_text, parts)))
    if filters.links_only:
        targets = (target for line in lines for target in Block(line).links)
        lines, headings = (
            sorted({f"<{without_tracking(page)}>" for each in targets if (page := each.partition("#")[0])}),
            {},
        )
    document = replace(outline, lines=filters.without_ignored_text(lines), headings=headings)
    return document.place_by(partial(_places, parts, outline.title, filters))


def _places(parts: list[str], title: str, filters: Filters) -> list[tuple[str, Place]]:
    """The page's lines, each with its place. They come from the markup as it was tidied, which spares a second parse."""
    from webmon.content.html.placing import placed_lines

    placed = placed_lines(parts)
    if placed and placed[0][0] == title and not filters.select:
        placed[0] = title, Place(region=Region.TITLE)
    return [(kept, place) for line, place in placed for kept in filters.without_ignored_text([line])]


def html_places(url: str, text: str, encoding: str, filters: Filters) -> list[tuple[str, Place]]:
    outline, parts = _read_tree(text, url, encoding, filters)
    return _places(parts, outline.title, filters)


def as_shown(text: str) -> LexborHTMLParser:
    """The tree with all that a reader may see in it, and what its styles hide marked as such."""
    tree = parse(text)
    open_noscript_of_a_shell(tree)
    open_inner_trees(tree)
    apply_own_styles(tree)
    return tree


def _read_tree(text: str, url: str, encoding: str, filters: Filters) -> tuple[Document, list[str]]:
    """The document but for its lines, and the markup that gives those."""
    tree = as_shown(text)
    base, anchor = tree.css_first("base[href]"), "id" * (filters.render and "docsify" in text)
    link = LinkResolver(url, (base and resolve(url, base.attrs.sget("href"))) or url, encoding, filters.render, anchor)
    title = _title(tree)
    forward = _refresh_target(tree, link, url)
    for trail in reversed(tree.css(TRAILS)) if filters.signed_in else ():  # the inner ones first
        trail.decompose()
    anchors = read_anchors(tree, link, url, filters.signed_in)
    asks_for_password = filters.signed_in and tree.css_first("input[type=password i]") is not None
    controls = tree.css("a,button,form") if filters.signed_in else ()
    offers_to_log_out = any(map(_logs_out, controls))
    stamped = _stamped(tree)

    named = read_values(tree, filters, url) if filters.values else {}
    selection = apply_filters(tree, filters, url)
    product = (
        _product(tree, title, url, filters) if filters.reads_products and may_have_product(text) else ProductData({})
    )
    opening = [_title(tree) if filters.ignore else title, f"Refreshes to <{forward[0]}>" if forward else ""]
    spell_signs(tree, text)
    remove_unseen(tree, keep=selection.nodes)
    for node, shown in anchors.shown:
        if shown and node.tag == "a":
            node.insert_child(f" <{shown}>")
        elif shown:
            node.insert_before(f" <{shown}> ")
    assets = _images(tree, link) if filters.assets else ()
    spell_states(tree)
    _spell_out(tree, link)

    if filters.select:
        parts = [*(_selected(node, link) for node in selection.nodes), *map(_as_markup, selection.values)]
    else:
        parts = [*map(_as_markup, filter(None, opening)), (tree.root and tree.root.html) or ""]
    outline = Document(
        lines=[],
        links=tuple(anchors.links),
        title=title,
        forward=forward[1] if forward else None,
        stamped=stamped,
        assets=assets,
        buttons=anchors.buttons,
        labels=anchors.labels,
        menu=tuple(anchors.menu),
        asks_for_password=asks_for_password,
        offers_to_log_out=offers_to_log_out,
        selected=selection.matched if any(each.css or each.xpath for each in filters.selectors) else None,
        values=product.values | named,
        named=frozenset(named),
        offers=product.offers,
    )
    return outline, parts


def _product(tree: LexborHTMLParser, title: str, url: str, filters: Filters) -> ProductData:
    """Less what `ignore_text` matches, in the text as it is shown or in the line that it makes."""
    values, offers = read_product(tree, title, url)
    lines = {name: [f"{name}: {reading.text}", reading.text] for name, reading in values.items()}
    kept = (name for name in values if name not in filters.named_values)
    return ProductData(
        {name: values[name] for name in kept if filters.without_ignored_text(lines[name]) == lines[name]},
        tuple(filters.without_ignored_text(list(offers))),
    )


def _title(tree: LexborHTMLParser) -> str:
    in_head = (node for node in tree.head.iter() if node.tag == "title") if tree.head else iter(())
    node = next(in_head, None) or tree.css_first("title:not(svg title)")
    return " ".join(visible(node.text()).split()) if node else ""


def _as_markup(text: str) -> str:
    return escape(text, quote=False)


def parse(text: str) -> LexborHTMLParser:
    # With scripting off, an <iframe/> inside <noscript> would swallow the rest of the page.
    return LexborHTMLParser(text, scripting=True)


def _refresh_target(tree: LexborHTMLParser, link: LinkResolver, url: str) -> tuple[str, str | None] | None:
    meta = tree.css_first("meta[http-equiv=refresh i]")
    target = link(refresh_target(meta.attrs.sget("content"))) if meta else None
    return target if target and target[0] and target[1] != url else None


def _logs_out(node: LexborNode) -> bool:
    said = node.attrs.sget("action") if node.tag == "form" else f"{node.attrs.sget('href')} {node.text()[:40]}"
    return re.search(LOG_OUT, said, re.IGNORECASE) is not None


def _images(tree: LexborHTMLParser, link: LinkResolver) -> tuple[str, ...]:
    nodes = (node for node in tree.css("img,picture > source,image") if not _is_tracking_pixel(node))
    return tuple(dict.fromkeys(asset_address(address) for node in nodes if (address := link(_source(node))[1])))


def _is_tracking_pixel(node: LexborNode) -> bool:
    return {node.attrs.get("width"), node.attrs.get("height")} <= {"0", "1", "2"}


def _stamped(tree: LexborHTMLParser) -> frozenset[str]:
    nodes = tree.css("[datetime],[title*=':'],[title^='20']")
    dated = (node for node in nodes if MOMENT.search(node.attrs.sget("datetime") or node.attrs.sget("title")))
    return frozenset(" ".join(node.text().split()) for node in dated)


def _spell_out(tree: LexborHTMLParser, link: LinkResolver) -> None:
    """Puts into the text what a reader sees but the text lacks."""
    for node in tree.css(",".join(_WITHOUT_TEXT)):
        node.insert_before(_label(node, link))
    for node in tree.css("[data-cfemail],[style*=line-through i],xmp,plaintext"):
        if node.tag in ("xmp", "plaintext"):  # their text is not escaped when serialised
            node.replace_with(f" {node.text()} ")
        elif code := node.attrs.get("data-cfemail"):
            node.inner_html = _as_markup(unmask(code))
        else:
            (node.first_child or node).insert_before("~~")
            node.insert_child("~~")


def _label(node: LexborNode, link: LinkResolver) -> str:
    """The text that stands for an element which has none of its own."""
    get = node.attrs.sget
    if node.tag == "input":
        if get("type").lower() in ("hidden", "password", "checkbox", "radio"):
            return " "
        label = get("value") or get("placeholder") or get("alt")
        return f" [{label}] " if label.strip() else " "
    if _is_tracking_pixel(node):
        return ""
    holder = node.parent if node.parent and node.parent.tag == "picture" else node
    first = holder.css_first("source")
    sources = dict.fromkeys(_shown_source(each, link) for each in (node, first) if each)
    words = ["image" if node.tag == "img" else node.tag or "", get("alt").strip(), *sources]
    return f" [{' '.join(filter(None, words))}] "


def _source(node: LexborNode) -> str:
    """An image that loads late has a stand-in where its address will be."""
    attributes = node.attributes
    source = next(filter(None, map(attributes.get, _SOURCES)), "")
    if source and not source.startswith("data:"):
        return source
    firsts = ((attributes.get(name) or "").strip().partition(" ")[0].rstrip(",") for name in _SOURCE_SETS)
    return next((each for each in firsts if each and not (source and each.startswith("data:"))), source)


def _shown_source(node: LexborNode, link: LinkResolver) -> str:
    source = _source(node)
    if source.startswith("data:"):
        return f"<data:{hashlib.sha256(source.encode()).hexdigest()[:12]}>"
    return f"<{shown}>" if source and (shown := link(source)[0]) else ""


def _selected(node: LexborNode, link: LinkResolver) -> str:
    """Gives a selected node as markup. What `_spell_out` put before a node is outside the selection."""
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
