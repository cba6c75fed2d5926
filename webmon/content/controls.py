"""Tells from its markup that a link is really a button."""

import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from webmon.content.verbs import COMMANDS, TRANSITIVE, words_of

_METHODS = ("data-method", "data-turbo-method", "data-ajax-method", "data-http-method", "up-method")
_SCRIPTED = frozenset(
    "data-confirm data-turbo-confirm data-ajax-confirm data-confirm-message hx-confirm up-confirm data-post "
    "hx-post hx-put hx-patch hx-delete data-hx-post data-hx-put data-hx-patch data-hx-delete".split()
)
_TELLING = _SCRIPTED | {*_METHODS, "onclick"}
_ASKS_FIRST = re.compile(r"confirm\w*\s*\(|\.submit\s*\(", re.IGNORECASE)
_NAMES_A_THING = re.compile(r"\?|/\d+(?:/|$)")
_names_a_thing = lru_cache(maxsize=4_096)(_NAMES_A_THING.search)  # most links are on every page
_TITLE = re.compile(r"(?:[?&](?:title|id|tag)=|/wiki/|/(?:index|doku)\.php/)([^&?]+)$")
_LONGEST_LABEL = 60  # characters
_MOST_WORDS = 4


def is_button(node: LexborNode, attributes: Mapping[str, str | None], address: str, signed_in: bool) -> bool:
    if not _TELLING.isdisjoint(attributes) and _is_scripted(attributes):
        return True
    if not (signed_in or _names_a_thing(address)):
        return False
    labels = [node.text().strip(), attributes.get("title"), attributes.get("aria-label")]
    if not labels[0] and (icon := node.css_first("img[alt]")):
        labels.append(icon.attrs.sget("alt"))
    return any(_is_an_order(label, address, signed_in) for label in labels if label and len(label) <= _LONGEST_LABEL)


def _is_scripted(attributes: Mapping[str, str | None]) -> bool:
    return (
        not _SCRIPTED.isdisjoint(attributes)
        or any((attributes.get(name) or "get").lower() != "get" for name in _METHODS)
        or _ASKS_FIRST.search(attributes.get("onclick") or "") is not None
    )


def _is_an_order(label: str, address: str, signed_in: bool) -> bool:
    words = words_of(label)
    if not 0 < len(words) <= _MOST_WORDS:
        return False
    phrase = "".join(words)
    if (title := _TITLE.search(address)) and words_of(unquote(title[1]).rpartition(":")[2]) == words:
        return False  # a wiki's link to its article of that name
    if phrase in COMMANDS:
        return True
    if not (signed_in and _names_a_thing(address)):
        return False
    return phrase in TRANSITIVE or not COMMANDS.isdisjoint((words[0], words[-1], "".join(words[:2])))
