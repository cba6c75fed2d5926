"""What one run has learnt of the sections of a site that refuse or hang, so that they starve no other."""

import time
from collections import Counter
from typing import Generic, TypeVar

from webmon.content.address import section_of
from webmon.content.urls import host_of

Witness = TypeVar("Witness")

_SILENCES = 4  # time-outs in a row that show a folder to hang
_HURRIED_SILENCES = 8  # more of them, anywhere, after which the host itself is in doubt
_MOST_SECTIONS = 3  # that fail by themselves, before any other is taken to do so too
_MANY = 3  # pages put off


class Troubles(Generic[Witness]):
    """A witness is a request that was served. Asking for it again shows whether the host serves anything now."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._witnesses: dict[str, Witness] = {}  # by section, and by host
        self._last_witnessed = ""  # the section
        self._slowest = 0.0  # seconds that an answer has taken
        self._failing: dict[str, int] = {}  # sections, and their status, whose pages are put off
        self._hopeless: set[str] = set()  # those that still failed at the end
        self._barred: dict[str, str] = {}  # sections and hosts that are asked nothing more, and why
        self._silences: Counter[str] = Counter()  # in a row, by folder
        self._silent_since: dict[str, float] = {}  # by host
        self._hurried_silences: Counter[str] = Counter()
        self._unexplained = 0  # answers of 503 since the host last proved to be limiting us
        self._put_off = 0
        self._was_patient = False
        self._told_to_stay_away = ""  # the last section that said so, until something is served

    def wants_witness(self, url: str) -> bool:
        """The first page of a section will do, until another section has been served."""
        return section_of(url) != self._last_witnessed

    def note_served(self, url: str, witness: Witness | None) -> None:
        section, host = section_of(url), host_of(url)
        if witness is not None:
            self._witnesses[section] = self._witnesses[host] = witness
            self._last_witnessed = "" if url.endswith("/robots.txt") else section
        self._hopeless.discard(section)
        self._told_to_stay_away = ""

    def note_answer(self, url: str, seconds: float) -> None:
        """Any, be it a refusal."""
        self._slowest = max(self._slowest, seconds)
        if self._silences:
            host = host_of(url)
            del self._silences[_folder_of(url)], self._hurried_silences[host]
            self._silent_since.pop(host, None)

    def witness(self, url: str) -> Witness | None:
        """Gives a witness for a page, from its own section if there is one, since a limit may cover only that."""
        return self._witnesses.get(section_of(url)) or self._witnesses.get(host_of(url))

    def why_barred(self, url: str) -> str:
        return (self._barred and (self._barred.get(host_of(url)) or self._barred.get(section_of(url)))) or ""

    def bar_host(self, url: str, why: str) -> None:
        self._barred[host_of(url)] = why

    def bar_section(self, url: str, why: str) -> bool:
        """Says whether another section has just said the same, so that it holds for the host."""
        section, before = section_of(url), self._told_to_stay_away
        self._barred[section], self._told_to_stay_away = why, section
        return before not in ("", section)

    def should_wait(self, url: str) -> bool:
        """Whether a page is better left to the end of the run, unasked."""
        if not (self._failing or self._silences):
            return False
        section = section_of(url)
        return self._failing.get(section) == 429 or self._silences[_folder_of(url)] >= _SILENCES

    def note_put_off(self) -> None:
        self._put_off += 1

    def is_known_to_fail(self, url: str, last_chance: bool) -> bool:
        known = self._hopeless if last_chance else self._failing
        return section_of(url) in known or len(known) >= _MOST_SECTIONS

    def note_failing(self, url: str, status: int, last_chance: bool) -> None:
        """The page was refused while others were served."""
        if last_chance:
            self._hopeless.add(section_of(url))
        else:
            self._failing[section_of(url)] = status

    def note_limited(self) -> None:
        """A refused page was served after a wait, so what seemed to fail by itself may not have."""
        self._failing.clear()
        self._hopeless.clear()
        self._unexplained = 0

    def is_worth_a_check(self) -> bool:
        """Says whether to test a bare 503 for a rate limit. Ever fewer are tested while the tests find none."""
        self._unexplained += 1
        return self._unexplained.bit_count() == 1

    def patience(self, url: str, status: int, last_chance: bool) -> float:
        """The seconds to wait for a refused page before asking whether it fails by itself.

        A cache may serve the witness while the limit holds, so many pages get one long wait before they are given up.
        """
        much_at_stake = last_chance and (self._put_off >= _MANY or self.witness(url) is None)
        if status != 429:
            return 1.5 if much_at_stake else 0.2
        if much_at_stake and not self._was_patient:
            self._was_patient = True
            return 60
        return 3

    def timeout_for(self, url: str) -> float | None:
        """A shorter one, among pages that hang."""
        if not self._silences:
            return None
        silent_for = time.monotonic() - self._silent_since.get(host_of(url), float("inf"))
        hurried = self._silences[_folder_of(url)] >= _SILENCES or silent_for > 1.5 * self._timeout
        return min(self._timeout, max(self._timeout / 6, 2 * self._slowest)) if hurried else None

    def note_silence(self, url: str, hurried: bool) -> bool:
        """Notes a time-out, and says whether it is time to ask if the host answers at all."""
        host = host_of(url)
        self._silences[_folder_of(url)] += 1
        self._silent_since.setdefault(host, time.monotonic() - self._timeout)
        self._hurried_silences[host] += hurried
        return hurried and self._hurried_silences[host] % _HURRIED_SILENCES == 0


def _folder_of(url: str) -> str:
    path, mark, _ = url.partition("?")
    return path if mark else path.rstrip("/").rpartition("/")[0]
