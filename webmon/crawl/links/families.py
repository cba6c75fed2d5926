"""Signed in, the first link of each family goes alone, so that one which acts with no sign of it does so only once."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from webmon.content.address import Address, is_dispatcher, may_be_an_id
from webmon.content.urls import host_of
from webmon.content.verbs import words_of
from webmon.detect.pages import Visit

_NUMBER = re.compile(r"\d+")
_FAILURES_FOR_ONE_MORE = 4  # a family of broken links would otherwise be asked for one by one


class Kin(NamedTuple):
    """The families of one link. Their names are stored, so they must stay as they are."""

    same: list[str]  # its shape, which is the address less its ids; and with its label, any value of a parameter
    near: list[str]  # one word of the path may be any, as a name may; if it could be the verb, the label must match
    far: list[str]  # the same with any label


def kin_of(url: str, label: str) -> Kin:
    address = Address.parse(url)
    named, in_path = sorted(address.parameters), len(address.segments)
    marks = ["/"] * in_path + [f"&{_NUMBER.sub('#', name)}=" for name, _ in named]
    fixed = [False] * in_path + [is_dispatcher(name) for name, _ in named]
    given = [*address.segments, *(value for _, value in named)]
    parts = [each if is_fixed else _less_ids(each) for each, is_fixed in zip(given, fixed, strict=True)]

    def shape(open_at: int = -1) -> str:
        return host_of(url) + "".join(marks[at] + ("*" if at == open_at else part) for at, part in enumerate(parts))

    kin, words = Kin([shape()], [], []), [at for at, part in enumerate(parts) if part.strip("#") and not fixed[at]]
    said = [] if "/" in label else words_of(label)  # an address as a label says nothing more
    for at in (at for at in words if at or not in_path):
        if any(at < later < in_path for later in words):
            kin.near.append(shape(at))
            continue
        kin.far.append(f"{shape(at)} ?")
        if rest := [word for word in said if word not in words_of(given[at])]:
            (kin.near if at < in_path else kin.same).append(f"{shape(at)} {' '.join(rest)}")
    return kin


def _less_ids(part: str) -> str:
    return "#" if part.isdecimal() or may_be_an_id(part) else _NUMBER.sub("#", part)


class Families:
    """Keeps visits back until one of their family has answered with a page. That one is its scout."""

    def __init__(self, barred: Iterable[str], is_exempt: Callable[[str], bool]) -> None:
        self._barred, self.is_exempt = set(barred), is_exempt
        self._proven: set[str] = set()
        self._suspect: set[str] = set()
        self._scouts: dict[str, list[str]] = {}  # by address: the families that it is to prove
        self._out: Counter[str] = Counter()  # scouts, by family
        self._failures: Counter[str] = Counter()
        self._waiting: dict[str, deque[Visit]] = defaultdict(deque)
        self._may_move: list[str] = []  # families whose scout has come back
        self.waiting = 0

    def bars(self, url: str, label: str = "") -> bool:
        if not self._barred or self.is_exempt(url):
            return False
        return not self._barred.isdisjoint(self._unproven(url, label))

    def _unproven(self, url: str, label: str) -> list[str]:
        same, near, far = kin_of(url, label)
        is_proven = not self._proven.isdisjoint(same) and same[0] not in self._barred
        return [] if is_proven else [each for each in (*same, *near, *far) if each not in self._proven]

    def learn(self, pages: Iterable[str]) -> None:
        """Pages that have been read before speak for those of their shape."""
        self._proven |= {kin_of(url, "").same[0] for url in pages} - self._barred

    def lets_go(self, visit: Visit, label: str) -> bool:
        """If not, the visit comes back from `moved_up` when its turn may have come."""
        unproven = self._unproven(visit.url, label)
        if busy := next(filter(self._is_busy, unproven), None):
            self._waiting[busy].append(visit)
            self.waiting += 1
            return False
        if unproven:
            self._scouts[visit.url] = unproven
            self._out.update(unproven)
        return True

    def _is_busy(self, family: str) -> bool:
        is_settled = family in self._proven or family in self._barred
        return not is_settled and self._out[family] > self._failures[family] // _FAILURES_FOR_ONE_MORE

    def moved_up(self) -> Visit | None:
        while self._may_move:
            family = self._may_move[-1]
            if self._waiting.get(family) and not self._is_busy(family):
                self.waiting -= 1
                return self._waiting[family].popleft()
            self._may_move.pop()
        return None

    def is_scout(self, url: str) -> bool:
        return url in self._scouts

    def note_page(self, url: str) -> None:
        self._proven.update(each for each in self._back(url) if each not in self._barred)

    def note_no_answer(self, url: str) -> None:
        """It failed or was never sent, which shows nothing, so the next goes alone."""
        self._failures.update(self._back(url))

    def bar(self, url: str, label: str) -> list[str]:
        """Gives the families that are now barred. A far one may be a whole folder of pages, so that takes two links."""
        far = set(kin_of(url, label).far)
        spared, self._suspect = far - self._suspect, self._suspect | far
        families = [each for each in [*self._back(url)] or self._unproven(url, label) if each not in spared]
        self._barred.update(families)
        return families

    def _back(self, url: str) -> Iterator[str]:
        for family in self._scouts.pop(url, ()):
            self._out[family] -= 1
            if not self._out[family]:
                del self._out[family]
            if self._waiting.get(family):
                self._may_move.append(family)
            yield family
