"""Which pages come next.

Pages are handed out a level at a time, in a fixed order, so that the limits cut at the same page whatever the
concurrency. If a late answer shows a shorter path to a page that is already out, its depth is lowered.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import chain

from webmon.config import Config
from webmon.content.address import section_of
from webmon.content.document import Leads
from webmon.content.reasons import Reason
from webmon.content.urls import identity
from webmon.crawl.frontier.traps import EndlessFamilies, GrowingAddresses, Mazes, family_of
from webmon.crawl.links.fresh_parameters import FreshParameters
from webmon.crawl.links.passed_over import PassedOver
from webmon.crawl.links.rules import LinkRules

LONGEST_URL = 2_083
_MOST_BEYOND = 100_000  # links kept from past the depth limit
_LEAST_CROWD = 100  # pages


@dataclass(frozen=True)
class Level:
    depth: int
    urls: list[str]
    lowered: list[str]  # pages that were handed out at a greater depth, by their identity


class Frontier:
    def __init__(
        self,
        depth_limit: int,
        config: Config,
        watched: Collection[str],
        in_scope: Callable[[str], bool],
        rules: LinkRules,
        fresh: FreshParameters,
    ) -> None:
        self._depth_limit = depth_limit
        self._config = config
        self._watched = watched
        self._in_scope = in_scope
        self._rules = rules
        self._fresh = fresh
        self._found: dict[int, set[str]] = defaultdict(set)
        self._crowds: dict[int, list[str]] = defaultdict(list)  # put last, because they could fill the run
        self._beyond: set[str] = set()
        self._seen: set[str] = set()
        self._redirected_to: set[str] = set()
        self._depths: dict[str, int] = {}  # of the pages admitted, by identity
        self._deepest = 0
        self._exact_to = math.inf
        self._spellings: dict[str, str] = {}
        self._families = EndlessFamilies(config.max_family)
        self._growing = GrowingAddresses(self.__contains__)
        self.mazes = Mazes()
        self.passed = PassedOver(rules, lambda url: url in watched or url in self, watched)
        self.over_page_limit = 0
        self._over_length = 0

    def __contains__(self, url: str) -> bool:
        return identity(url) in self._depths

    def depth_of(self, url: str) -> int:
        return self._depths[identity(url)]

    def known_depth(self, url: str) -> int | None:
        """Of a page that this run has come to."""
        return self._depths.get(identity(url))

    def spelling_of(self, url: str) -> str:
        """The link to ask for, if the page's address lacks a fresh parameter that its server may insist on."""
        return self._spellings.pop(url, "")

    def reaches(self, depth: int) -> bool:
        return not self._depth_limit or depth <= self._depth_limit

    def leave_open(self, depth: int) -> None:
        """The crawl goes on though pages at this depth have not answered, so any greater depth may yet be lowered."""
        self._exact_to = min(self._exact_to, depth)

    def is_exact(self, depth: int) -> bool:
        return depth <= self._exact_to

    def add(self, urls: Iterable[str], depth: int) -> None:
        if self.reaches(depth):
            self._found[depth].update(urls)
        elif len(self._beyond) < _MOST_BEYOND:
            self._beyond.update(set(urls) - self._seen)

    def links_to_follow(self, leads: Leads, page_depth: int) -> tuple[str, ...]:
        """Notes what the page's markup says of them, for the list of those that are passed over."""
        unseen = set(leads.links).difference(self._seen) if self.reaches(page_depth + 1) else set()
        return *leads.links, *self.passed.note_markup(leads, unseen)

    def add_links(self, links: Collection[str], wording: str, page_depth: int) -> None:
        if not (self.reaches(page_depth + 1) and self.mazes.holds(wording, page_depth, links)):
            self.add(links, page_depth + 1)

    def add_redirect(self, target: str, depth: int) -> None:
        """Adds the target of a redirect that may be followed. The rules for links do not apply to it."""
        if target not in self and target not in self._redirected_to:
            self._redirected_to.add(target)
            self._seen.discard(target)
        self.add([target], depth)

    def would_follow(self, url: str) -> bool:
        """Whether a link leads to a page that is neither watched nor yet found."""
        known = url in self._seen or url in self._watched
        return not known and self._in_scope(url) and not self._rules.why_passed(url)

    def claim(self, url: str, depth: int) -> bool:
        """Admits a page out of turn, as when a redirect has already led to it."""
        if url in self:
            return False
        if len(self._depths) >= self._config.max_pages:
            self.over_page_limit += 1
            return False
        self._depths[identity(url)] = depth
        self._deepest = max(self._deepest, depth)
        self.passed.forget(url)
        return True

    def pass_over(self, url: str, why: Reason) -> None:
        """Takes back a page that was admitted."""
        self._depths.pop(identity(url), None)
        self.passed.note(url, why)

    def next_level(self) -> Level | None:
        for depth, links in self.mazes.release(self._seen):
            self.add(links, depth)
        if (kept_back := self.mazes.least_depth_kept_back) is not None:
            self.leave_open(kept_back)
        while self._found:
            depth = min(self._found)
            found = self._found.pop(depth)
            lowered = self._lower(found, depth) if depth < self._deepest else []
            fresh = found - self._seen
            self._seen |= fresh
            urls = self._admit(self._less_crowd(self._in_order(fresh), depth), depth)
            if urls or lowered:
                return Level(depth, urls, lowered)
        return None

    def next_crowd(self) -> Level | None:
        """Gives pages that were put last for their number. It is for when nothing else is left."""
        while self._crowds:
            depth = min(self._crowds)
            crowd = self._crowds.pop(depth)
            lowered = self._lower(crowd, depth)
            if (urls := self._admit(crowd, depth)) or lowered:
                return Level(depth, urls, lowered)
        return None

    def _lower(self, urls: Iterable[str], depth: int) -> list[str]:
        keys = {identity(self._fresh.address(url)) for url in urls}
        lowered = sorted(key for key in keys if self._depths.get(key, 0) > depth)
        self._depths.update(dict.fromkeys(lowered, depth))
        return lowered

    def _in_order(self, links: set[str]) -> list[str]:
        """Watched pages go first, so that a limit never swaps them for others; then plain addresses."""
        urls = set()
        for link in sorted(links):
            if not self._in_scope(link):
                self.passed.drop_label(link)
                continue
            url = self._fresh.address(link)
            if url != link and (why := self._rules.why_passed(link)):
                self.passed.note(link, why)
                continue
            if url != link:
                self.passed.respell(link, url)
            if url != link and url not in self:
                self._spellings.setdefault(url, self._fresh.spelling(link))
            urls.add(url)
            self.passed.learn(url)
            self._growing.learn(url)
        return sorted(urls, key=lambda url: (url.count("="), url not in self._watched, url))

    def _less_crowd(self, urls: list[str], depth: int) -> list[str]:
        """A part of the site that would take most of the room that is left waits until the rest has been read."""
        room = self._config.max_pages - len(self._depths)
        if len(urls) < max(_LEAST_CROWD, room / 2):
            return urls
        parts = {url: _part_of(url) for url in urls}
        largest, size = Counter(parts.values()).most_common(1)[0]
        if size < max(_LEAST_CROWD, room / 2):
            return urls
        self.leave_open(depth)
        self._crowds[depth] += (url for url in urls if parts[url] == largest)
        return [url for url in urls if parts[url] != largest]

    def _admit(self, urls: list[str], depth: int) -> list[str]:
        """Sections take turns in the result, so that one that hangs does not hold up the others."""
        if len(self._depths) + len(urls) > self._config.max_pages:
            urls = sorted(urls, key=lambda url: url not in self._watched)
        sections = defaultdict(list)
        for url in urls:
            if url not in self and self._takes(url, depth) and self.claim(url, depth):
                sections[section_of(url)].append(url)
        return _in_turns(list(sections.values()))

    def _takes(self, url: str, depth: int) -> bool:
        if len(url) > LONGEST_URL:
            self._over_length += 1
            return False
        why = None if url in self._redirected_to else self.passed.why(url)
        if why is None and self._growing.has_outgrown(url):
            why = Reason.TRAP
        if why:
            self.passed.note(url, why)
        return not why and self._families.takes(url, depth)

    def why_dropped(self, url: str) -> Reason | None:
        """Says why a stored page that this run has not come to is no longer wanted, if it is not."""
        return self.passed.why_unlinked(url) or (Reason.TRAP if self._growing.has_outgrown(url) else None)

    def past_the_depth(self) -> Iterable[str]:
        """The pages that one more level would add."""
        return (
            url
            for url in {self._fresh.address(link) for link in self._beyond - self._seen}
            if self._in_scope(url) and url not in self and not self.passed.why(url)
        )

    def limits_met(self) -> list[str]:
        met = [
            f"Addresses like {url} seem endless; they were cut at WEBMON_MAX_FAMILY ({self._config.max_family:,})."
            for url in self._families.cut.values()
        ]
        if self.over_page_limit:
            met.append(
                f"The run met its limit of {self._config.max_pages:,} pages (WEBMON_MAX_PAGES) "
                f"and left out {self.over_page_limit:,} or more."
            )
        return met

    def notes(self) -> list[str]:
        notes = []
        if self._growing.example:
            notes.append(f"Addresses like {self._growing.example} grow without end; they were not followed.")
        if self.mazes.example:
            notes.append(
                f"Addresses like {self.mazes.example} lead to ever more pages that say the same; they were not followed."
            )
        if self._over_length:
            notes.append(
                f"Addresses over the limit of {LONGEST_URL:,} characters were left out: {self._over_length:,}."
            )
        return notes


def _part_of(url: str) -> str:
    section = section_of(url)
    return family_of(url) if section.count("/") == 3 and section.endswith("/") else section


def _in_turns(groups: list[list[str]]) -> list[str]:
    turns: dict[int, list[str]] = defaultdict(list)
    for group in groups:
        for at, url in enumerate(group):
            turns[at].append(url)
    return list(chain.from_iterable(turns.values()))
