"""Which pages come next.

A level is handed out only when the one before it has answered. That makes each depth the shortest path,
and makes the limits cut at the same page whatever the concurrency.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable

from webmon.config import Config
from webmon.content.urls import identity

LONGEST_URL = 2_083
_ENDLESS_AFTER = 20  # levels; a catalogue is wide, but only a calendar or a loop is also this deep
_NUMBERED = re.compile(r"\d")


class Frontier:
    def __init__(self, depth_limit: int, config: Config, watched: Container[str]) -> None:
        self._depth_limit = depth_limit
        self._config = config
        self._watched = watched
        self._found: dict[int, set[str]] = defaultdict(set)
        self._seen: set[str] = set()
        self._admitted: set[str] = set()  # by identity
        self._family_sizes: Counter[str] = Counter()
        self._family_levels: Counter[str] = Counter()
        self.over_page_limit = 0
        self.over_length = 0
        self.is_cut = False  # the site goes on past the depth limit
        self.endless: dict[str, str] = {}  # for each family that was cut, the first address left out

    def __contains__(self, url: str) -> bool:
        return identity(url) in self._admitted

    def reaches(self, depth: int) -> bool:
        return not self._depth_limit or depth <= self._depth_limit

    def add(self, urls: Iterable[str], depth: int) -> None:
        if self.reaches(depth):
            self._found[depth].update(urls)

    def unseen(self, urls: Iterable[str]) -> set[str]:
        return set(urls) - self._seen

    def claim(self, url: str) -> bool:
        """Admits a page out of turn, as when a redirect has already led to it."""
        if url in self:
            return False
        if len(self._admitted) >= self._config.max_pages:
            self.over_page_limit += 1
            return False
        self._admitted.add(identity(url))
        return True

    def next_level(self, in_scope: Callable[[str], bool]) -> tuple[int, list[str]] | None:
        while self._found:
            depth = min(self._found)
            fresh = self._found.pop(depth) - self._seen
            self._seen |= fresh
            families: set[str] = set()
            # Pages that are already watched go first, so that a limit never swaps them for others.
            candidates = sorted(filter(in_scope, fresh), key=lambda url: (url not in self._watched, url))
            level = [url for url in candidates if self._admit(url, families)]
            self._family_levels.update(families)
            if level:
                return depth, level
        return None

    def _admit(self, url: str, families: set[str]) -> bool:
        if len(url) > LONGEST_URL:
            self.over_length += 1
            return False
        family = _family(url)
        if self._family_levels[family] >= _ENDLESS_AFTER and self._family_sizes[family] >= self._config.max_family:
            self.endless.setdefault(family, url)
            return False
        if not self.claim(url):
            return False
        self._family_sizes[family] += 1
        families.add(family)
        return True

    def notes(self) -> list[str]:
        notes = [
            f"Addresses like {url} seem endless; they were cut at WEBMON_MAX_FAMILY ({self._config.max_family:,})."
            for url in self.endless.values()
        ]
        if self.over_page_limit:
            notes.append(
                f"The run met its limit of {self._config.max_pages:,} pages (WEBMON_MAX_PAGES) "
                f"and left out {self.over_page_limit:,} or more."
            )
        if self.over_length:
            notes.append(f"Addresses over the limit of {LONGEST_URL:,} characters were left out: {self.over_length:,}.")
        return notes


def _family(url: str) -> str:
    """Equal for addresses that differ only in numbers, parameter values or repeats of a folder."""
    path, _, query = url.partition("?")
    _, _, host, *segments = path.split("/")
    names = {"#" if _NUMBERED.search(segment) else segment for segment in segments}
    keys = {_NUMBERED.sub("", pair.partition("=")[0]) for pair in query.split("&")}
    return f"{host}/{'/'.join(sorted(names))}?{'&'.join(sorted(keys))}"
