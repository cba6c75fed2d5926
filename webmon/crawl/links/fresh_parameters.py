"""Parameters whose value is new in every answer, and which are therefore no part of a page's address."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from webmon.content.address import Address, is_download

_GENERATED = re.compile(r"(?=.*\d).{5,}|(?=.*[a-z])(?=.*[A-Z].*[A-Z])[A-Za-z_-]{8,}")
_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?")
_ANYWHERE = ""
_MOST_TRIALS = 20  # in a run
_TRIALS_OF_A_NAME = 3  # that found it steady


class Parameter(NamedTuple):
    path: str
    name: str


class Pair(NamedTuple):
    """One link, as two answers of the same page gave it."""

    first: str
    second: str
    parameters: frozenset[Parameter]  # those that differ

    @property
    def renewed(self) -> set[str]:
        """The parameters that differ, with their values as the first answer gave them."""
        path, pairs = _split(self.first)
        return {pair for pair in pairs if (path, _sides(pair)[0]) in self.parameters}

    @property
    def plain(self) -> str:
        path, pairs = _split(self.first)
        return f"{path}?{'&'.join(pair for pair in pairs if pair not in self.renewed)}".removesuffix("?")


class FreshParameters:
    def __init__(self, remembered: Iterable[list[str]], signed_in: bool) -> None:
        self._fresh = {Parameter(*each) for each in remembered}
        self._signed_in = signed_in
        self._tried: set[Parameter] = set()
        self._steady: Counter[str] = Counter()
        self._trials = 0

    @property
    def memory(self) -> list[list[str]]:
        return sorted(map(list, self._fresh))

    def address(self, url: str) -> str:
        if not self._fresh or "?" not in url:
            return url
        path, pairs = _split(url)
        kept = "&".join(pair for pair in pairs if not self._is_fresh(path, *_sides(pair)))
        return f"{path}?{kept}" if kept else path

    def _is_fresh(self, path: str, name: str, value: str) -> bool:
        return (path, name) in self._fresh or ((_ANYWHERE, name) in self._fresh and _is_generated(value))

    def may_send(self, url: str) -> bool:
        """Under a sign-in, a fresh value may be what makes a link act."""
        return not self._signed_in or is_download(Address.parse(url))

    def spelling(self, link: str) -> str:
        return link if self.may_send(link) else self.address(link)

    def untried(self, link: str) -> set[Parameter]:
        """The link's parameters that look generated, and of which nothing is known."""
        if self._trials >= _MOST_TRIALS:
            return set()
        path, pairs = _split(self.address(link))
        named = {Parameter(path, name) for name, value in map(_sides, pairs) if _is_generated(value)}
        return {each for each in named - self._tried if self._steady[each.name] < _TRIALS_OF_A_NAME}

    def note_trial(self, suspects: set[Parameter], fresh: set[Parameter]) -> None:
        self._trials += 1
        self._tried |= suspects
        self._steady.update({each.name for each in suspects} - {each.name for each in fresh})
        self._fresh |= fresh
        for name, paths in Counter(each.name for each in self._fresh).items():
            if paths > 1 and not self._steady[name]:
                self._fresh.add(Parameter(_ANYWHERE, name))


def renewed_links(first: Iterable[str], second: Iterable[str]) -> list[Pair]:
    """The links of one answer that are in the other too, but for values of which none has stayed."""
    sides = [[link for link in links if "?" in link] for links in (first, second)]
    was, now = map(_values, sides)
    renewed = {each for each in was.keys() & now.keys() if was[each].isdisjoint(now[each])}

    def rest(link: str) -> tuple[str, ...]:
        path, pairs = _split(link)
        return path, *(name if (path, name) in renewed else f"{name}={value}" for name, value in map(_sides, pairs))

    later = {rest(link): link for link in sides[1]}
    return [
        Pair(link, later[key], frozenset(renewed & _values([link]).keys()))
        for key, link in {rest(link): link for link in sides[0]}.items()
        if later.get(key, link) != link
    ]


def _values(links: list[str]) -> dict[Parameter, set[str]]:
    values = defaultdict(set)
    for path, pairs in map(_split, links):
        for name, value in map(_sides, pairs):
            values[Parameter(path, name)].add(value)
    return values


def _split(url: str) -> tuple[str, list[str]]:
    path, _, query = url.partition("?")
    return path, query.split("&") if query else []


def _sides(pair: str) -> tuple[str, str]:
    """A bare number, as in ?1712345678, is a value with no name."""
    name, equals, value = pair.partition("=")
    return (name, value) if equals else ("", name)


def _is_generated(value: str) -> bool:
    return bool(_GENERATED.fullmatch(re.sub(r"%..", "", value))) and not _DATE.fullmatch(value)
