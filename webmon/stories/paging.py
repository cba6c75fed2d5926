"""Knows the pages of one listing by their addresses."""

import re
from urllib.parse import unquote

from webmon.content.document import Document
from webmon.content.urls import page_key
from webmon.stories.wording import has_money, linked_pages, terms

_SURE_WORD = "page|paged|pagina|pg|seite|strona|strana|sivu|oldal|sayfa|sida|start|offset|from|skip"
_PAGE_WORD = f"{_SURE_WORD}|p"
_CALLED_A_PAGE = re.compile(rf"(?:{_SURE_WORD}|index)(?:%5D)?[=/_-]?\d", re.IGNORECASE)
_IN_QUERY = re.compile(rf"(?<=[?&])[\w%-]*?(?:{_PAGE_WORD})(?:%5D)?=\d+(?:&|$)", re.IGNORECASE)
_IN_PATH = re.compile(rf"(?:/(?:{_PAGE_WORD}|index))?[/_-]?(?<!\d)\d{{1,3}}(?=(?:\.\w+)?(?:\?|$))", re.IGNORECASE)
_ESCAPES = re.compile("(?:%[89A-F][0-9A-F])+", re.IGNORECASE)
_ENDING = re.compile(r"\.(?:html?|php|aspx?)(?=\?|$)")
_MOST_ON_A_BUTTON = 4  # words, as in "Older posts"


def first_page(key: str) -> str:
    """Takes a `page_key`. Equal for the pages of a listing, and also for other pages that differ in a small number."""
    key = _unescaped(key)
    host, slash, rest = key.partition("/") if "/" in key.partition("?")[0] else (*key.partition("?")[:1], "", "")
    path = slash + rest or key[len(host) :]
    shorter = _IN_QUERY.sub("", path).rstrip("?&") if _IN_QUERY.search(path) else _IN_PATH.sub("", path, count=1)
    return host + _ENDING.sub("", shorter)


def is_later_page(key: str) -> bool:
    return first_page(key) != _ENDING.sub("", _unescaped(key))


def _unescaped(key: str) -> str:
    """The digits of an escaped letter are no page's number."""
    return _ESCAPES.sub(lambda escapes: unquote(escapes[0]), key)


def is_called_a_page(key: str) -> bool:
    """Unlike /product/2 and ?p=2, which may as well be a thing's number."""
    return is_later_page(key) and _CALLED_A_PAGE.search(key) is not None


def is_paged(key: str, document: Document) -> bool:
    """Whether it links to another page of its listing."""
    family = first_page(key)
    return any(other != key and first_page(other) == family for other in map(page_key, document.links))


def is_a_pager(line: str, origin: str, family: str) -> bool:
    """Whether a line is nothing but links to the pages of a listing."""
    keys = linked_pages(line, origin)
    words = sum(not term.isdecimal() for term in terms(line))
    return set(map(first_page, keys)) == {family} and words <= _MOST_ON_A_BUTTON * len(keys) and not has_money(line)
