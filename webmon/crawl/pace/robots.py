"""Reads robots.txt as RFC 9309 says.

Protego, which Scrapy uses, does not: it takes a group for "web" as one for "webmon", ends a group at a Crawl-delay,
and allows "/" wherever "/index.html" is allowed.
"""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import quote_from_bytes, unquote_to_bytes

from webmon.content.urls import origin_of

_LONGEST = 512_000  # bytes read; the floor that RFC 9309 sets
# The RFC asks for a lenient reading, so a missing colon or a common misspelling is no reason to trespass.
_RECORD = re.compile(
    rb"\s*(?:(?P<agent>user[ _-]?agent)|(?P<allow>allow)|(?P<disallow>d[ia]+s+al+[oa]w)|(?P<delay>crawl[ _-]?delay)"
    rb"|(?P<sitemap>site-?maps?))(?:\s*:|\s)",
    re.IGNORECASE,
)
_PRODUCT = re.compile(r"\*(?!\S)|[\w-]*")  # "webmon/1.0" names webmon, and "webmon-images" does not
_IN_A_PATH = re.compile(rb"(%2f|%3f)", re.IGNORECASE)  # there, these are not the delimiters that they stand for


class _Rule:
    def __init__(self, pattern: bytes, allows: bool) -> None:
        self.allows, self._is_anchored = allows, pattern.endswith(b"$")
        path, mark, query = pattern.removesuffix(b"$").partition(b"?")
        in_path = "*".join(map(_path_spelling, path.split(b"*")))
        spelled = in_path + mark.decode() + "*".join(map(_query_spelling, query.split(b"*")))
        self.parts, self.length = spelled.split("*"), len(spelled) + self._is_anchored

    def matches(self, target: str) -> bool:
        """With no regular expression, which a rule of many stars would keep busy for ever."""
        first, *others = self.parts
        if not target.startswith(first):
            return False
        at, last = len(first), others.pop() if others and self._is_anchored else None
        for part in others:
            if (at := target.find(part, at)) < 0:
                return False
            at += len(part)
        return target.endswith(last, at) if last is not None else not self._is_anchored or at == len(target)


def _query_spelling(text: bytes) -> str:
    """One for all the ways to escape the same bytes."""
    return quote_from_bytes(unquote_to_bytes(text), safe="/?:@&=+,;")


def _path_spelling(text: bytes) -> str:
    pieces = _IN_A_PATH.split(text)
    return "".join(each.decode().upper() if at % 2 else _query_spelling(each) for at, each in enumerate(pieces))


@dataclass
class Robots:
    """What one robots.txt says to one crawler."""

    rules: list[_Rule] = field(default_factory=list)  # the one that wins comes first
    delay: float = 0
    sitemaps: list[str] = field(default_factory=list)

    @cached_property
    def _beginnings(self) -> tuple[str, ...]:
        return tuple({rule.parts[0] for rule in self.rules if not rule.allows})

    def allows(self, url: str) -> bool:
        if not self._beginnings:
            return True
        path, mark, query = url[len(origin_of(url)) :].partition("#")[0].encode().partition(b"?")
        start = _path_spelling(path or b"/") + mark.decode()
        if start == "/robots.txt" or not (target := start + _query_spelling(query)).startswith(self._beginnings):
            return True
        # A star may reach from the path into the query, so what follows it may be spelled as in either.
        spellings = {target, start + _path_spelling(query)}
        return next((rule.allows for rule in self.rules if any(map(rule.matches, spellings))), True)


def parse_robots(body: bytes, crawler: str = "*") -> Robots:
    """The groups that name the crawler count together. If there is none, those for "*" do."""
    name, sitemaps = _product(crawler), []
    groups: dict[str, Robots] = {}
    agents: set[str] = set()
    undelayed: set[str] = set()  # a Crawl-delay ends no group, but is meant for the agents just above it
    has_rules = False
    for kind, value in _records(body):
        if kind == "agent":
            if has_rules:
                agents, undelayed, has_rules = set(), set(), False
            if (agent := _product(value.decode("latin-1"))) in (name, "*"):
                groups.setdefault(agent, Robots())
                agents.add(agent)
                undelayed.add(agent)
        elif kind == "sitemap":
            sitemaps += [value.decode(errors="replace")] * bool(value)
        elif kind == "delay":
            while undelayed:
                group = groups[undelayed.pop()]
                group.delay = max(group.delay, _seconds(value))
        else:
            has_rules = True
            for agent in agents if value else ():
                groups[agent].rules.append(_Rule(value, kind == "allow"))
    ours = groups.get(name) or groups.get("*") or Robots()
    return Robots(sorted(ours.rules, key=lambda rule: (-rule.length, not rule.allows)), ours.delay, sitemaps)


def _records(body: bytes) -> list[tuple[str, bytes]]:
    lines = body[: _LONGEST + 1].removeprefix(b"\xef\xbb\xbf").splitlines()
    if len(body) > _LONGEST and body[_LONGEST] not in b"\r\n":
        lines.pop()  # half a rule says something else
    found = filter(None, map(_RECORD.match, lines))
    return [(each.lastgroup or "", each.string[each.end() :].partition(b"#")[0].strip()) for each in found]


def _product(agent: str) -> str:
    found = _PRODUCT.match(agent)
    return found[0].lower() if found else ""


def _seconds(value: bytes) -> float:
    with suppress(ValueError):
        return seconds if math.isfinite(seconds := float(value)) else 0
    return 0
