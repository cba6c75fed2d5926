"""Reads a link's label, and tells from its markup that it may be more than a way to a page."""

import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from webmon.content.address import Address, is_download
from webmon.content.document import visible
from webmon.content.reasons import Reason
from webmon.content.verbs import AFTER_A_NUMBER, COMMANDS, TRANSITIVE, words_of

Attributes = Mapping[str, str | None]

_METHODS = ("data-method", "data-turbo-method", "data-ajax-method", "data-http-method", "up-method")
_SCRIPTED = frozenset(
    "data-confirm data-turbo-confirm data-ajax-confirm data-confirm-message hx-confirm up-confirm data-post "
    "hx-post hx-put hx-patch hx-delete data-hx-post data-hx-put data-hx-patch data-hx-delete".split()
)
_TELLING = _SCRIPTED | {*_METHODS, "onclick"}
_ASKS_FIRST = re.compile(r"confirm\w*\s*\(|\.submit\s*\(", re.IGNORECASE)
_BUTTON_CLASS = re.compile(r"btn|button", re.IGNORECASE)
_BUTTONS = "button,input[type=button i],input[type=submit i],input[type=image i],.btn,.button"
_TITLE = re.compile(r"(?:[?&](?:title|id|tag)=|/wiki/|/(?:index|doku)\.php/)([^&?]+)$")
_A_LETTER = re.compile(r"\w")
_VERBS = COMMANDS | TRANSITIVE | AFTER_A_NUMBER
_UNSPACED_VERBS = tuple(verb for verb in _VERBS if verb >= "\u0e00")  # Thai, Chinese, Japanese and Korean
_LONGEST_LABEL = 80  # characters
_MOST_WORDS = 4  # in a label that is an order

_parsed = lru_cache(maxsize=4_096)(Address.parse)  # most links are on every page


def label_of(node: LexborNode, attributes: Attributes) -> str:
    """What a reader would call the link: its text, or else its tooltip."""
    label = " ".join(node.text().split())
    if not _A_LETTER.search(label):
        label = next(iter(_tooltips(node, attributes)), label)
    label = visible(label)
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def _tooltips(node: LexborNode, attributes: Attributes) -> list[str]:
    """Its titles and accessible names, and those of the icons in it."""
    said = [attributes.get("aria-label"), attributes.get("title"), attributes.get("alt")]
    for inner in node.css("[alt],[title],[aria-label],title,input"):
        said += (
            [inner.text()] if inner.tag == "title" else map(inner.attrs.get, ("aria-label", "alt", "title", "value"))
        )
    return list(dict.fromkeys(tidy for each in said if each and (tidy := " ".join(each.split()))))


def why_held(node: LexborNode, attributes: Attributes, url: str, page: str, signed_in: bool) -> Reason | None:
    """Says why the link to `url` on `page` is not to be followed, if its markup gives a reason."""
    if not _TELLING.isdisjoint(attributes) and _is_scripted(attributes):
        return Reason.SCRIPTED
    address = _parsed(url)
    if not signed_in and address.is_plain:
        return None
    if node.tag in ("a", "area"):
        text, tooltips = " ".join(node.text().split()), _tooltips(node, attributes)
        if any(_is_an_order(each, each != text, address, signed_in) for each in (text, *tooltips)):
            return Reason.LABEL
        if (
            signed_in
            and _says_more_than_where(address, _parsed(page))
            and _is_a_button(node, attributes, text, address)
        ):
            return Reason.BUTTON
    is_nofollow = "nofollow" in (attributes.get("rel") or "").lower().split()
    return Reason.NOFOLLOW if is_nofollow and (signed_in or not is_download(address)) else None


def _is_scripted(attributes: Attributes) -> bool:
    return (
        not _SCRIPTED.isdisjoint(attributes)
        or any((attributes.get(name) or "get").lower() != "get" for name in _METHODS)
        or _ASKS_FIRST.search(attributes.get("onclick") or "") is not None
    )


def _says_more_than_where(address: Address, page: Address) -> bool:
    """Whether it has a parameter besides a page number and those of the page that it is on, or a word after an id."""
    inherited = page.parameters if page.segments == address.segments else ()
    has_more = any(pair not in inherited for pair in address.unpaged) or address.has_a_word_after_an_id
    return has_more and not is_download(address)


def _is_a_button(node: LexborNode, attributes: Attributes, text: str, address: Address) -> bool:
    """An icon with no words is one, in whatever language. A thumbnail of the thing that the address names is not."""
    if attributes.get("role") == "button" or _BUTTON_CLASS.search(attributes.get("class") or ""):
        return True
    if node.css_first(_BUTTONS) or (node.parent and node.parent.tag == "button"):
        return True
    is_an_icon = node.tag == "a" and not _A_LETTER.search(text)
    return is_an_icon and not (address.only_names_a_thing and node.css_first("img"))


def _is_an_order(label: str, is_tooltip: bool, address: Address, signed_in: bool) -> bool:
    """The less the address leaves room for an order, the more the label must be one: a ticket may have any title."""
    if not (words := words_of(label[:200])):
        return False
    if (title := _TITLE.search(address.url)) and words_of(unquote(title[1]).rpartition(":")[2]) == words:
        return False  # a wiki's link to its article of that name
    phrase, ends = "".join(words), {words[0], words[-1], "".join(words[:2])}
    if phrase in COMMANDS:
        return True
    if not (signed_in and address.has_an_object) or not (is_tooltip or len(words) <= _MOST_WORDS):
        return False
    if address.only_names_a_thing:
        return phrase in _VERBS or not (_VERBS if is_tooltip else COMMANDS).isdisjoint(ends)
    return not _VERBS.isdisjoint({phrase, *ends, *(words if is_tooltip else ())}) or (
        not phrase.isascii() and any(verb in phrase for verb in _UNSPACED_VERBS)
    )
