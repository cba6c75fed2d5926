"""Finds a large family of pages that say what others say, and the pattern that would drop it."""

import re
from collections import Counter, defaultdict

from webmon.content.document import Document, wording_of
from webmon.content.urls import origin_of

_LEAST_PAGES = 20
_LEAST_SHARE = 0.8
_NUMBER = re.compile(r"\d+")


class Duplicates:
    def __init__(self) -> None:
        self._copies: Counter[str] = Counter()  # by wording
        self._families: dict[str, list[tuple[str, str]]] = defaultdict(list)  # by pattern: each page's wordings

    def add(self, url: str, document: Document) -> None:
        wording = document.wording
        if not wording:
            return
        path, _, query = url[len(origin_of(url)) :].partition("?")
        numbered, patterns = wording, _patterns(path, query)
        # A calendar's page names its month, and says no more.
        if patterns and (own := set(_NUMBER.findall(f"{path} {query}"))):
            numbered = wording_of(document.lines, lambda text: _NUMBER.sub(lambda n: "" if n[0] in own else n[0], text))
        self._copies.update({wording, numbered})
        for pattern in patterns:
            self._families[pattern].append((wording, numbered))

    def largest(self) -> tuple[str, int] | None:
        """A pattern for `deny`, and the number of pages that it matches."""
        found = []
        for pattern, pages in self._families.items():
            copies = sum(any(self._copies[wording] > 1 for wording in page) for page in pages)
            if copies >= max(_LEAST_PAGES, _LEAST_SHARE * len(pages)):
                found.append((copies, len(pattern), pattern, len(pages)))
        return max(found)[2:] if found else None


def _patterns(path: str, query: str) -> set[str]:
    names = {pair.partition("=")[0] for pair in query.split("&") if "=" in pair}
    folder, slash, _ = path[1:].partition("/")
    patterns = {f"[?&]{re.escape(name)}=" for name in names}
    if slash:
        patterns.add(f"/{re.escape(folder)}/")
    if (numbered := re.match(r"(/\D+)\d", path)) and not query:
        patterns.add(re.escape(numbered[1]) + r"\d")
    return patterns
