"""An address taken apart, for the rules that judge links."""

import re
from dataclasses import dataclass
from urllib.parse import unquote_plus

from webmon.content.urls import origin_of

_ID = re.compile(r"\d+|(?=[a-f-]*\d)[0-9a-f-]{6,}", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d")
_SEPARATOR = re.compile(r"&|;(?=\w+=)")
_STRAY_BYTES = {0xDC00 + byte: byte for byte in range(128, 256)}  # older sites escape Latin-1
_SCRIPT_ENDING = re.compile(r"\.(?:php\d?|aspx?|ashx|jspa?|do|action|cgi|pl|py|cfm|json|js)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Address:
    url: str
    segments: list[str]  # of the path, unescaped
    parameters: list[tuple[str, str]]  # unescaped

    @classmethod
    def parse(cls, url: str) -> "Address":
        path, _, query = url[len(origin_of(url)) :].partition("?")
        pairs = [pair.partition("=") for pair in _SEPARATOR.split(query)] if query else []
        return cls(
            url,
            [_unescaped(segment) for segment in path.split("/") if segment],
            [(_unescaped(name), _unescaped(value)) for name, _, value in pairs],
        )


def _unescaped(text: str) -> str:
    return unquote_plus(text, errors="surrogateescape").translate(_STRAY_BYTES) if "%" in text or "+" in text else text


def is_id(segment: str) -> bool:
    """Whether it numbers one thing, such as an order."""
    return _ID.fullmatch(segment) is not None and _YEAR.fullmatch(segment) is None


def without_script_ending(segment: str) -> str:
    return _SCRIPT_ENDING.sub("", segment)


def section_of(url: str) -> str:
    """The part of a site that fails or grows as one: a top folder, a script with parameters, or the loose pages."""
    origin = origin_of(url)
    path, mark, _ = url[len(origin) + 1 :].partition("?")
    folder, _, rest = path.partition("/")
    return f"{origin}/{folder}/" if rest else f"{origin}/{folder}?" if mark else f"{origin}/"
