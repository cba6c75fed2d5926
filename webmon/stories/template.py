"""What a site's pages share, learnt from a sample of them as they were and as they are."""

import re
from collections import Counter
from collections.abc import Iterable
from math import ceil

from webmon.content.document import Document
from webmon.stories.wording import bare

_SHARE = 1 / 3  # of the sample, on which a line must stand
TITLE_PARTS = re.compile(r"(?:^|\s+)(?:[|\-–—·•»/]|::)(?:\s+|$)")


def _key(line: str) -> tuple[str, bool]:
    """A menu's links may differ from page to page; a linked title is not the title itself."""
    words = bare(line)
    return words or line, words != line


class Template:
    def __init__(self, documents: Iterable[Document]) -> None:
        distinct = {each.checksum: each for each in documents if not each.forward and each.can_be_laid_out}
        self.size = len(distinct)
        self._pages = Counter(key for each in distinct.values() for key in set(map(_key, each.page_lines)))
        self._least = max(2, ceil(self.size * _SHARE))
        titles = Counter(part for each in distinct.values() for part in set(TITLE_PARTS.split(each.title)))
        self.site_names = {part for part, pages in titles.items() if pages >= self._least}

    def pages_with(self, line: str) -> int:
        return self._pages[_key(line)]

    def pages_saying(self, line: str) -> int:
        """With a link or without."""
        return self._pages[bare(line), True] + self._pages[bare(line), False]

    def is_everywhere(self, line: str) -> bool:
        return self.pages_with(line) >= max(5, 0.9 * self.size)

    def is_a_common_link(self, words: str) -> bool:
        return self._pages[words, True] >= self._least

    def is_common(self, line: str) -> bool:
        return self.pages_with(line) >= self._least
