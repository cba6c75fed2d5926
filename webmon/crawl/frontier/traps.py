"""Finds the parts of a site that never end."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from urllib.parse import unquote

from webmon.content.urls import origin_of

_ENDLESS_AFTER = 20  # levels; a catalogue is wide, but only a calendar or a loop is also this deep
_NUMBERED = re.compile(r"\d")
_PARAMETER = re.compile(r"[?&]([^?&=]+)=")
_REPEATS = 3  # of a name in a path that has grown link by link
_REPEATS_OF_A_NUMBER = 5  # /1/1/1 may be a chapter, a section and a paragraph
_MAZE_PAGES = 60
_MAZE_LEVELS = 3
_SCOUTS = 3  # links followed at each depth into what seems a maze
_SCOUTED_LEVELS = 8


def family_of(url: str) -> str:
    """Equal for addresses that differ only in numbers, parameter values or repeats of a folder."""
    path, _, query = url.partition("?")
    _, _, host, *segments = path.split("/")
    names = {"#" if _NUMBERED.search(segment) else segment for segment in segments}
    keys = {_NUMBERED.sub("", pair.partition("=")[0]) for pair in query.split("&")}
    return f"{host}/{'/'.join(sorted(names))}?{'&'.join(sorted(keys))}"


class EndlessFamilies:
    """A calendar: addresses of one family that turn up at depth after depth."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._sizes: Counter[str] = Counter()
        self._depths: dict[str, set[int]] = defaultdict(set)
        self.cut: dict[str, str] = {}  # for each family that was cut, the first address left out

    def takes(self, url: str, depth: int) -> bool:
        family = family_of(url)
        depths = self._depths[family]
        if len(depths) - (depth in depths) >= _ENDLESS_AFTER and self._sizes[family] >= self._most:
            self.cut.setdefault(family, url)
            return False
        self._sizes[family] += 1
        depths.add(depth)
        return True


class GrowingAddresses:
    """Relative links on a page that answers at any address: /a/b/a/b/a, or ?next= within ?next=."""

    def __init__(self, is_read: Callable[[str], bool]) -> None:
        self._is_read = is_read
        self._looping: dict[str, set[str]] = defaultdict(set)  # by top folder: the names that repeat in it
        self._counts: dict[tuple[str, str], set[int]] = defaultdict(set)  # how often a path has had a parameter
        self.example = ""

    def learn(self, url: str) -> None:
        """Takes in a link. Each link of a level is taken in before any of them is judged."""
        top, segments = _split(url)
        if len(segments) - len(set(segments)) >= _REPEATS - 1:
            for name, count in Counter(segments).items():
                if count >= _most(name) and self._has_grown(url):
                    self._looping[top].add(name)

    def has_outgrown(self, url: str) -> bool:
        outgrown = self._path_loops(url) or ("?" in url and self._query_piles_up(url))
        self.example = self.example or (url if outgrown else "")
        return outgrown

    def _has_grown(self, url: str) -> bool:
        path = url.partition("?")[0].rstrip("/")
        folders = [path[:at] for at in range(len(origin_of(url)) + 1, len(path)) if path[at] == "/"]
        last = path.rpartition("/")[2]
        read = [each for each in folders if any(map(self._is_read, (each, f"{each}/", f"{each}/{last}")))]
        return len(read) >= _REPEATS - 1

    def _path_loops(self, url: str) -> bool:
        if not self._looping:
            return False
        top, segments = _split(url)
        looping = [name for name in segments if name in self._looping.get(top, ())]
        return bool(looping) and len(looping) >= min(map(_most, looping))

    def _query_piles_up(self, url: str) -> bool:
        path, mark, query = url.partition("?")
        for _ in range(_REPEATS + 1):  # each nesting escapes what it holds once more
            query = unquote(query)
        piled = False
        for name, count in Counter(_PARAMETER.findall(mark + query)).items():
            seen = self._counts[path, name]
            piled |= sum(each < count for each in seen) >= _REPEATS
            seen.add(count)
        return piled


def _split(url: str) -> tuple[str, list[str]]:
    origin = origin_of(url)
    segments = [each for each in url[len(origin) :].partition("?")[0].split("/") if each]
    return f"{origin}/{segments[0] if segments else ''}", segments


def _most(name: str) -> int:
    return _REPEATS_OF_A_NUMBER if name.isdecimal() else _REPEATS


class Mazes:
    """Pages that say the same but for their links, and lead to ever more of their like and to little else.

    A tree of index pages begins the same way, so a few links are first followed further down.
    """

    def __init__(self) -> None:
        self._first_depths: dict[str, int] = {}
        self._pages: dict[str, Counter[int]] = defaultdict(Counter)  # of a wording seen twice: its pages at each depth
        self._waiting: dict[tuple[str, int], set[str]] = defaultdict(set)  # links, by wording and their depth
        self._opened: dict[tuple[str, int], int] = {}  # how many new pages those led to
        self._suspects: dict[str, dict[int, set[str]]] = {}  # by wording: the links kept back, by their depth
        self._cleared: set[str] = set()
        self.wordings: set[str] = set()  # of the mazes found
        self.example = ""

    def holds(self, wording: str, depth: int, links: Iterable[str]) -> bool:
        """Takes a page's links, if whether to follow them depends on the rest of its level."""
        if not wording:
            return False
        if wording not in self._first_depths:
            self._first_depths[wording] = depth
            return False
        pages = self._pages[wording]
        if not pages:
            pages[self._first_depths[wording]] += 1
        pages[depth] += 1
        if len(pages) < 2:
            return False
        self._waiting[wording, depth + 1].update(links)
        return True

    def release(self, seen: Container[str]) -> list[tuple[int, set[str]]]:
        """Gives the links that are to be followed, with their depth, once a level has answered."""
        released, goes_on = [], set()
        for (wording, depth), links in sorted(self._waiting.items()):
            fresh = sorted(link for link in links if link not in seen)
            self._opened[wording, depth] = len(fresh)
            if fresh and self._is_suspect(wording, depth - 1):
                goes_on.add(wording)
                links -= self._keep_back(wording, depth, fresh)
            released.append((depth, links))
        self._waiting.clear()
        for wording in sorted(self._suspects.keys() - goes_on - self.wordings):  # the scouts came to an end
            self._cleared.add(wording)
            released += self._suspects.pop(wording).items()
        return released

    @property
    def least_depth_kept_back(self) -> int | None:
        return min(
            (min(kept) for wording, kept in self._suspects.items() if wording not in self.wordings), default=None
        )

    def _is_suspect(self, wording: str, depth: int) -> bool:
        if wording in self._suspects:
            return wording in self.wordings or self._pages[wording][depth] >= self._opened.get((wording, depth), 0)
        return wording not in self._cleared and self._is_maze(wording, depth)

    def _keep_back(self, wording: str, depth: int, fresh: list[str]) -> set[str]:
        kept = self._suspects.setdefault(wording, {})
        if len(kept) >= _SCOUTED_LEVELS:
            self.wordings.add(wording)
            self.example = self.example or fresh[0]
        scouts = 0 if wording in self.wordings else _SCOUTS
        self._opened[wording, depth] = min(scouts, len(fresh))
        kept[depth] = set(fresh[scouts:])
        return kept[depth]

    def _is_maze(self, wording: str, depth: int) -> bool:
        pages = self._pages[wording]
        if pages.total() < _MAZE_PAGES or len(pages) < _MAZE_LEVELS:
            return False
        leads_only_to_its_like = pages[depth] >= 0.9 * self._opened.get((wording, depth), 0) > 0
        branches = self._opened[wording, depth + 1] >= 1.5 * pages[depth] >= 2.25 * pages[depth - 1]
        return leads_only_to_its_like and branches
