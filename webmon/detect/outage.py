"""Signs that what was served is not the page: a collapse, a cut, one page at many addresses, a not-found page."""

import re
from collections import Counter
from functools import lru_cache
from urllib.parse import unquote

from webmon.content.blocks import TARGET
from webmon.content.document import Document
from webmon.content.urls import origin_of
from webmon.diff.edits import Edit
from webmon.diff.places import short_hash
from webmon.diff.words import has_digit, prose, skeleton

# A page has collapsed if it is at most this many characters and under this share of what it was.
_COLLAPSES = ((200, 0.3), (1000, 0.1))
_LEAST_SENTENCE = 4  # words
_LEAST_HOLLOWED = 600  # characters of its own
_LONGEST_QUOTE = 300  # characters
_A_FAILURE = re.compile(
    r"error|went wrong|unavailable|try again|maintenance|not be loaded|loading|fehler|erreur|wartung", re.IGNORECASE
)
_ANY_CODE = re.compile(r"\b[A-Za-z]*\d\w*|\b[a-f]{6,}\b")
_HEX_WORD = re.compile(r"[a-f](?<!\w.)[a-f]{5,}\b")
_END_TAG = re.compile(rb"</(?:html|body)\s*>", re.IGNORECASE)
_LONGEST_NOTICE = 50_000  # characters
_PER_REQUEST = re.compile(r"\d\d:\d\d:\d\d(\.\d+)?|\b(?=[a-f-]*\d)[0-9a-f-]{12,}\b", re.IGNORECASE)


def has_collapsed(old: Document, new: Document) -> bool:
    if new.forward or new.selected is not None:  # what `select` picks may be one word
        return False
    is_small = any(new.size <= most and new.size < old.size * share for most, share in _COLLAPSES)
    return is_small and not _keeps_its_sentences(old, new)


def _keeps_its_sentences(old: Document, new: Document) -> bool:
    """As a short page does when a new design takes its side bar away."""
    lines = (prose(line[:2000]) for line in old.page_lines[:2000] if "<" not in line and line != old.title)
    said = Counter(word for words in lines if len(words) >= _LEAST_SENTENCE for word in words)
    kept = said & Counter(word for line in new.page_lines if line != new.title for word in prose(line))
    return kept.total() > 0.6 * said.total()


def is_hollow(old: Document, new: Document, template: set[str]) -> bool:
    """Whether a page has collapsed within the site's header, menu and footer."""
    if new.forward or new.selected is not None or new.opaque_size is not None:
        return False
    was, now = (Document([line for line in side.page_lines if line not in template]) for side in (old, new))
    return was.size >= _LEAST_HOLLOWED and now.size <= _COLLAPSES[0][0] and now.size < was.size * _COLLAPSES[1][1]


def is_a_notice(old: Document, new: Document) -> bool:
    """Whether what is left of a page is a sentence that someone wrote under its own title and heading."""
    heading = [line for line, rank in old.headings.items() if rank <= 2 and line in old.title]
    fresh = [line for line in new.page_lines if line not in old.page_lines]
    is_a_sentence = any(len(prose(line)) >= _LEAST_SENTENCE for line in fresh)
    is_kept = old.title == new.title and any(line in new.headings for line in heading)
    return is_kept and is_a_sentence and not _A_FAILURE.search(" ".join(fresh))


def what_it_says(old: Document, new: Document) -> str:
    """Quotes whatever stands in for a page, since it may be the news itself."""
    had = set(old.page_lines)
    said = " ".join(TARGET.sub("", line).strip() for line in new.page_lines[:200] if line not in had).strip()
    return said and f" (“{said if len(said) <= _LONGEST_QUOTE else said[:_LONGEST_QUOTE] + '…'}”)"


def has_an_end_tag(body: bytes) -> bool:
    """Caches and plug-ins add comments and scripts after it."""
    return _END_TAG.search(body[-20_000:]) is not None


def lacks_its_tail(old: bytes, new: bytes) -> bool:
    """Whether a shorter body ends as some earlier part of the old one does, or in the midst of a tag."""
    tail = new[-100:]
    is_within = tail in old and not old.endswith(new[-20:])
    return len(new) < len(old) and (is_within or (old.rstrip().endswith(b">") and not new.rstrip().endswith(b">")))


def fingerprints(url: str, document: Document) -> tuple[str, str]:
    """Equal for one page at many addresses, though it quotes the address or a time; the second, any number."""
    if sum(document.extent) > _LONGEST_NOTICE:
        return document.checksum, document.checksum + "#"
    text = "\n".join(document.page_lines)
    if document.forward:  # as in /login?next=/fees
        text = text.partition("?")[0].rstrip(">")
        return short_hash(text), short_hash(text, "#")
    text = TARGET.sub("", text).replace(url, "/")
    path = url.removeprefix(origin_of(url))
    for spelling in (path, unquote(path)):
        if spelling in text:
            text = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", "/", text)
    timeless, numberless = zip(*map(_less_codes, text.split("\n")), strict=True)
    return short_hash("\n".join(timeless)), short_hash("\n".join(numberless), "#")


@lru_cache(maxsize=2_048)  # a page's two versions share most lines
def _less_codes(line: str) -> tuple[str, str]:
    has_a_digit = has_digit(line)
    return _PER_REQUEST.sub("", line) if has_a_digit else line, (_ANY_CODE if has_a_digit else _HEX_WORD).sub("", line)


def loses_a_line(edits: list[Edit]) -> bool:
    """Whether a line went, or most of its words did, as when a page gives way to a not-found page."""
    for edit in edits:
        was = Counter(prose(edit.old[:2000]))
        if (was & Counter(prose(edit.new[:2000]))).total() * 2 <= was.total() > 0:
            return True
    return False


def is_mostly_kept(old: Document, new: Document, homes: list[Document]) -> bool:
    """An invented address may give a real page, as where the invented part only picks a tab."""
    template = {line for home in homes for line in _outline(home)}
    own = set(_outline(old)) - template
    return old.title == new.title and len(own.intersection(_outline(new))) > 0.8 * len(own)


class NotFoundPage:
    """What a site serves, with status 200, for an invented address that holds `token`."""

    def __init__(self, document: Document, token: str) -> None:
        quoting = re.compile(rf"\S*{re.escape(skeleton(token))}\S*", re.IGNORECASE)
        self._fixed: set[str] = set()
        self._quoting: list[tuple[str, str]] = []  # what stands before and after the address
        for line in _outline(document):
            parts = quoting.split(line)
            if len(parts) == 1:
                self._fixed.add(line)
            else:
                self._quoting.append((parts[0], parts[-1]))

    def marks(self, homes: list[Document]) -> list[str]:
        """Gives hashes of the lines that are its own, to know it by in a later run."""
        own = self._fixed.difference(*map(_outline, homes)) | {"".join(around) for around in self._quoting}
        return sorted(map(short_hash, own or {""}))[:50]

    def matches(self, document: Document) -> bool:
        lines = set(_outline(document))
        others = lines - self._fixed
        if not self._fixed <= lines or len(others) > len(self._quoting):
            return False
        return all(any(_quotes_an_address(line, *around) for around in self._quoting) for line in others)

    def has_replaced(self, old: Document, new: Document, homes: list[Document]) -> bool:
        """Says whether a page has lost its own lines and gained this one's, which allows for parts that rotate."""
        template = {line for home in homes for line in _outline(home)}
        was, now = set(_outline(old)) - template, set(_outline(new)) - template
        own = self._fixed - template - was
        shared = own & now
        return (
            bool(shared)
            and not was <= self._fixed
            and (was & now) <= self._fixed
            and len(shared) * 2 >= max(len(own), len(now - was) - len(self._quoting))
        )


def _quotes_an_address(line: str, before: str, after: str) -> bool:
    return (
        line.startswith(before)
        and line.endswith(after)
        and len(line[len(before) : len(line) - len(after)].split()) <= 4
    )


def _outline(document: Document) -> list[str]:
    if document.forward:
        return [document.page_lines[0].partition("?")[0].rstrip(">")] if document.page_lines else []
    return [text for block in document.page_blocks if (text := " ".join(skeleton(block.words).split()))]
