"""Applies what a page's own style sheets say of single classes: that they hide their text, or strike it out."""

import re
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_BRACE = re.compile(r"([{}])")
_SHOWING = re.compile(r"(?<![\w-])(?:display|visibility)\s*:\s*([\w-]+)", re.IGNORECASE)
_STRIKING = re.compile(r"text-decoration(?:-line)?\s*:[^;]*line-through", re.IGNORECASE)
_ONE_CLASS = re.compile(r"(?:[a-z][a-z0-9]*)?\.[A-Za-z_][\w-]*", re.ASCII)
_CLASSES_ONLY = re.compile(rf"(?:{_ONE_CLASS.pattern}(?:\.[A-Za-z_][\w-]*)*(?: > | )?){{1,4}}", re.ASCII)
_NAME = re.compile(r"[.#]((?:[\w-]|\\.)+)")
_DESCENT = re.compile("(?<!>) (?!>)")
_MATCHED = "data-webmon-matched"
_MOST_RULES = 200


class _Sheet(NamedTuple):
    hiding: tuple[str, ...]  # selectors
    striking: tuple[str, ...]
    showing: frozenset[str]  # the classes, ids, attributes and tags that some rule shows, on any screen or in any state
    showing_firmly: frozenset[str]  # with !important
    insisting: frozenset[str]  # the classes that are hidden with it


def apply_own_styles(tree: LexborHTMLParser | LexborNode) -> None:
    """Writes them into the elements' `style`. In doubt a text is shown, since a tab or menu may open."""
    styles = [node for node in tree.css("style") if node.attrs.sget("media").strip().lower() in ("", "all", "screen")]
    if not styles:
        return
    sheet = _read("\n".join(node.text() for node in styles))
    for node in tree.css(",".join(sheet.hiding)) if sheet.hiding else ():
        classes = node.attrs.sget("class").split()
        showing = sheet.showing if sheet.insisting.isdisjoint(classes) else sheet.showing_firmly
        if showing.isdisjoint((node.tag, node.id, *classes, *node.attributes)):
            _add_style(node, "display:none")
    for node in (node for selector in sheet.striking for node in _matching(tree, selector)):
        if node.tag not in ("del", "s", "strike"):
            _add_style(node, "text-decoration:line-through")


def _matching(tree: LexborHTMLParser | LexborNode, selector: str) -> list[LexborNode]:
    """One ancestor at a time. Asked for `.a .b .b .b` at once, the parser tries every choice of them in a deep page."""
    first, *rest = _DESCENT.split(selector)
    nodes = tree.css(first)
    for step in rest:
        for node in nodes:
            node.attrs[_MATCHED] = ""
        within = tree.css(f"[{_MATCHED}] {step}") if nodes else []
        for node in nodes:
            del node.attrs[_MATCHED]
        nodes = within
    return nodes


def _add_style(node: LexborNode, style: str) -> None:
    if style.partition(":")[0] not in (own := node.attrs.sget("style")).lower():
        node.attrs["style"] = f"{own};{style}"


@lru_cache(maxsize=8)  # a site's pages mostly share them
def _read(text: str) -> _Sheet:
    hiding, striking = list[str](), list[str]()
    showing, showing_firmly, insisting = set[str](), set[str](), set[str]()
    pieces, depth = (
        _BRACE.split(_COMMENT.sub("", text) if "none" in text or "hidden" in text or "through" in text else ""),
        0,
    )
    for at in range(1, len(pieces) - 2, 2):
        depth = depth + 1 if pieces[at] == "{" else max(0, depth - 1)
        body = pieces[at + 1]
        if pieces[at] != "{" or not ("display" in body or "visibility" in body or "through" in body):
            continue
        selectors = [" ".join(each.split()) for each in pieces[at - 1].rpartition(";")[2].split(",")]
        shown = {value.lower() not in ("none", "hidden") for value in _SHOWING.findall(body)}
        if shown == {False} and depth == 1:
            hiding += (single := list(filter(_ONE_CLASS.fullmatch, selectors)))
            insisting.update(each.partition(".")[2] for each in single if "important" in body)
        elif True in shown:
            showing.update(names := [name for selector in selectors for name in _subject(selector)])
            showing_firmly.update(names if "important" in body else ())
        if depth == 1 and _STRIKING.search(body):
            striking += (
                each for each in selectors if len(each) < 100 and _CLASSES_ONLY.fullmatch(each) and each[-1] not in " >"
            )
    return _Sheet(
        tuple(hiding[:_MOST_RULES]),
        tuple(striking[:_MOST_RULES]),
        *map(frozenset, (showing, showing_firmly, insisting)),
    )


def _subject(selector: str) -> list[str]:
    """The names by which a selector knows the elements that it styles."""
    last = re.split(r"[\s>+~]+", selector)[-1]
    names = [name.replace("\\", "") for name in _NAME.findall(last)]
    return names or re.findall(r"\[([\w-]+)", last) or ([re.split(r"\W", last)[0]] if last != selector else [])
