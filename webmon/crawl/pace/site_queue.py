"""The order in which due sites are taken: shuffled, host by host in turn."""

import random
from collections import Counter, defaultdict, deque
from collections.abc import Mapping

from webmon.content.urls import host_of

_AT_ONCE = 100
_AT_ONCE_ON_A_HOST = 8


class SiteQueue:
    def __init__(self, starts: Mapping[int, str]) -> None:
        self._hosts = {site: host_of(start) for site, start in starts.items()}
        self._waiting: dict[str, list[int]] = defaultdict(list)
        for site in random.sample(list(starts), len(starts)):
            self._waiting[self._hosts[site]].append(site)
        self._turns = deque(self._waiting)  # hosts that have a site waiting, and room for it
        self._running: Counter[str] = Counter()
        self._total = 0

    def take(self) -> int | None:
        if not self._turns or self._total >= _AT_ONCE:
            return None
        host = self._turns.popleft()
        site = self._waiting[host].pop()
        self._running[host] += 1
        self._total += 1
        if self._waiting[host] and self._running[host] < _AT_ONCE_ON_A_HOST:
            self._turns.append(host)
        return site

    def done(self, site: int) -> None:
        host = self._hosts[site]
        if self._waiting[host] and self._running[host] == _AT_ONCE_ON_A_HOST:
            self._turns.append(host)
        self._running[host] -= 1
        self._total -= 1
