"""An address taken apart, for the rules that judge links."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from urllib.parse import unquote_plus

from webmon.content.urls import origin_of
from webmon.content.verbs import DISPATCHERS, READING, vocabulary, words_of

_ID = re.compile(r"\d+|(?=[a-f-]*\d)[0-9a-f-]{6,}", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d")
_CODE = re.compile(r".*@.*|(?=.*\d)(?:[A-Z\d_-]{3,}|[A-Za-z\d]{8,}|[\w-]{24,}(?<=[^\W_]{12}))|.*\d{5}.*")
_DATE_IN_A_PATH = re.compile(r"/(?:19|20)\d\d(?:/[0-3]?\d){1,2}(?=/|$)|/page/\d+(?=/|$)")
PAGE_NUMBER = re.compile(r"(?:page|paged|pg|seite|pagina|start|offset)=\d+")
_LANGUAGE = re.compile(r"(?:lang|language|locale|hl)=[a-z_-]{2,7}")
_OWN_NUMBER = re.compile(r"(?:p|id|n?id|page_?id|article_?id|post|cat)=\d+")
_NUMBERED_PAGES = READING | vocabulary("node content cms pages articles p")
_READS = re.compile(r"(?:view|show|list|read|display|get)\w*")
_SIGNED = re.compile(r"signature|expires|x-(?:amz|goog)-.*", re.IGNORECASE)
IMAGE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|ico)$", re.IGNORECASE)
_TO_READ = "pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|txt|csv"
_FILE = re.compile(rf"\.(?:{_TO_READ}|epub|zip|gz|7z|mp[34])$", re.IGNORECASE)
_DOCUMENT = re.compile(rf"https?://[^/]+/[^#]*\.(?:{_TO_READ})(?:$|[?&#]|%22)", re.IGNORECASE)
_DOWNLOADS = vocabulary("download downloads dl file files attachment attachments getfile feed rss atom")
_SEPARATOR = re.compile(r"&|;(?=\w+=)")
_STRAY_BYTES = {0xDC00 + byte: byte for byte in range(128, 256)}  # older sites escape Latin-1
_PAGE_ENDING = re.compile(r"\.(?:[sx]?html?|jsf)$", re.IGNORECASE)
_SCRIPT_ENDING = re.compile(r"\.(?:php\d?|aspx?|ashx|jspa?|do|action|cgi|pl|py|cfm|json|js)$", re.IGNORECASE)


@dataclass(frozen=True)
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

    @cached_property
    def unpaged(self) -> list[tuple[str, str]]:
        """Its parameters, but for a listing's page number and a language."""
        spelled = ((pair, "=".join(pair).lower()) for pair in self.parameters)
        return [pair for pair, text in spelled if not (PAGE_NUMBER.fullmatch(text) or _LANGUAGE.fullmatch(text))]

    @cached_property
    def _ids(self) -> list[int]:
        """How far from the end each id in its path stands. A date or a listing's page number is none."""
        segments = _DATE_IN_A_PATH.sub("", "/".join(["", *self.segments])).split("/")[:0:-1]
        return [at for at, segment in enumerate(segments) if may_be_an_id(without_ending(segment))]

    @property
    def has_an_object(self) -> bool:
        """Whether it names something that an order could be applied to."""
        return bool(self.unpaged or self._ids)

    @property
    def has_a_word_after_an_id(self) -> bool:
        return bool(self._ids) and 0 not in self._ids and not reads(self.segments[-1])

    @cached_property
    def only_names_a_thing(self) -> bool:
        """As /tickets/4 and /t.php?n=4 do, and any address that says that it shows something."""
        if any(is_dispatcher(name) and reads(value) for name, value in self.parameters):
            return True
        if self.unpaged:
            return not self._ids and len(self.unpaged) == 1 and may_be_an_id(self.unpaged[0][1])
        return 0 in self._ids

    @cached_property
    def is_plain(self) -> bool:
        """Whether it has no parameter or id but a page's own number, as /?page_id=12 and /node/12 have."""
        if not self.has_an_object:
            return True
        if self.unpaged:
            is_own = not self._ids and bool(_OWN_NUMBER.fullmatch("&".join(map("=".join, self.unpaged)).lower()))
            holder = self.segments[-1:]
        else:
            is_own, holder = self._ids == [0], self.segments[-2:-1]
        return is_own and all(without_ending(each).lower() in _NUMBERED_PAGES for each in holder)


def _unescaped(text: str) -> str:
    return unquote_plus(text, errors="surrogateescape").translate(_STRAY_BYTES) if "%" in text or "+" in text else text


def is_id(segment: str) -> bool:
    """Whether it numbers one thing, such as an order."""
    return _ID.fullmatch(segment) is not None and _YEAR.fullmatch(segment) is None


def may_be_an_id(segment: str) -> bool:
    """Also for a key, a token or a mail address, such as PROJ-12."""
    return is_id(segment) or (_CODE.fullmatch(segment) is not None and _YEAR.fullmatch(segment) is None)


@lru_cache(maxsize=1_024)
def is_dispatcher(name: str) -> bool:
    """Whether a parameter says what a script is to do."""
    return not DISPATCHERS.isdisjoint(words_of(name)[-1:])


def reads(order: str) -> bool:
    return any(word in READING or _READS.fullmatch(word) for word in words_of(order))


def is_document(url: str) -> bool:
    """By the ending of its path, or of a parameter."""
    return _DOCUMENT.match(url) is not None


def is_an_image(url: str) -> bool:
    return IMAGE.search(url.partition("?")[0]) is not None


def is_download(address: Address) -> bool:
    names = [*address.segments[-1:], *(value for _, value in address.parameters)]
    orders = [value for name, value in address.parameters if is_dispatcher(name)]
    return (
        any(_FILE.search(name) or IMAGE.search(name) for name in names)
        or any(_SIGNED.fullmatch(name) for name, _ in address.parameters)
        or any(without_script_ending(each).lower() in _DOWNLOADS for each in [*address.segments, *orders])
    )


def without_ending(segment: str) -> str:
    return _PAGE_ENDING.sub("", without_script_ending(segment))


def without_script_ending(segment: str) -> str:
    return _SCRIPT_ENDING.sub("", segment)


def section_of(url: str) -> str:
    """The part of a site that fails or grows as one: a top folder, a script with parameters, or the loose pages."""
    origin = origin_of(url)
    path, mark, _ = url[len(origin) + 1 :].partition("?")
    folder, _, rest = path.partition("/")
    return f"{origin}/{folder}/" if rest else f"{origin}/{folder}?" if mark else f"{origin}/"
