"""What the store takes and gives."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple, TypeVar

from webmon.content.picture import Look
from webmon.detect.memory import StoredResults
from webmon.detect.pages import NEWS, Change
from webmon.detect.sitewide import Findings, SitewideChange
from webmon.diff.edits import Edit
from webmon.diff.words import Span, Swap
from webmon.errors import Damaged
from webmon.noise.sifting import Noise
from webmon.runtime.packing import pack, unpack
from webmon.stories.story import Kind, Story

Built = TypeVar("Built")


class Section(IntEnum):
    """Where a run's entries list a page."""

    CHANGED = 0
    NEW = 1
    GONE = 2
    ERROR = 3
    RESTLESS = 4  # only in the runs of format 0001: it had changed on nearly every run
    NONE = 5


class Outcome(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    DOWN = "down"
    INTERRUPTED = "interrupted"
    FAILED = "failed"


class Delivered(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    FAILED = "failed"  # refused for good


class Trouble(StrEnum):
    """Why a site is not really being watched. It lasts from run to run, and each subscriber is told of it once."""

    SITE = "site"  # its runs fail
    SELECT = "select"
    WALL = "start page"
    LIMIT = "limit"
    UNMATCHED = "unmatched "  # followed by a value's name


# The subjects of the alerts for a page that is retired, one whose stored copy cannot be read, and a link that may have acted.
UNLINKED, DAMAGED, ACTED = "link", "stored copy", "request"


class Alert(NamedTuple):
    """Something has begun to fail, or works again."""

    url: str
    depth: int
    subject: str  # a Trouble, or of one page: "page", "hook NAME", "value NAME", "link", "stored copy" or "request"
    failure: str  # empty if it has recovered

    @property
    def is_of_the_site(self) -> bool:
        return self.subject.startswith(tuple(Trouble))


def _unpacked(data: bytes | None, build: Callable[[Any], Built], damaged: Built) -> Built:
    """One damaged row must not keep the rest of a report from being read."""
    try:
        return build(json.loads(unpack(data)) if data else None)
    except (Damaged, ValueError, LookupError, TypeError, AttributeError):
        return damaged


class PassedLink(NamedTuple):
    url: str  # without its tokens
    why: str  # its kind, a Passed
    reason: str = ""
    label: str = ""
    in_menu: bool = False


def pack_passed_over(passed: Sequence[PassedLink]) -> bytes | None:
    return pack(json.dumps(passed).encode()) if passed else None


def unpack_passed_over(data: bytes | None) -> list[PassedLink]:
    """An earlier webmon stored only the kind of each address."""

    def build(plain: Any) -> list[PassedLink]:
        return [PassedLink(*each) for each in (plain.items() if isinstance(plain, dict) else plain or ())]

    return _unpacked(data, build, [])


@dataclass(frozen=True)
class Site:
    id: int
    start: str
    name: str
    public: bool


@dataclass(frozen=True)
class Run:
    id: int
    site_id: int
    start: str
    name: str
    started_at: float
    ended_at: float | None
    outcome: str
    baseline: bool
    arguments: dict[str, Any]
    counts: dict[str, int]
    notes: list[str]
    alerts: list[list[Any]]  # each as an Alert
    news: int | None  # stories; None, like the next, for a run that has none of its own
    minor: int | None


@dataclass(frozen=True)
class Version:
    run_id: int
    url: str
    site_id: int
    status: int
    content_type: str
    digest: str
    checksum: str
    results: StoredResults
    picture: str  # its digest, if one was taken


@dataclass(frozen=True)
class RunLine:
    """What a list of runs needs of each."""

    id: int
    site_id: int
    started_at: float
    outcome: str
    baseline: bool
    counts: dict[str, int]
    unread: int
    news: int | None  # stories; None, like the next, for a run that has none of its own
    minor: int | None
    lead: str | None  # the first news story's headline

    @property
    def weight(self) -> int:
        """How much happened."""
        if self.baseline or self.news is not None:
            return self.news or 0
        return sum(self.counts.get(change, 0) for change in NEWS)


@dataclass(slots=True)
class ChangeRecord:
    """What one run said of one page. An unchanged page has one only if noise was set aside."""

    url: str
    change: str
    checked_at: float
    depth: int = 0
    title: str = ""
    error: str = ""
    edits: list[Edit] = field(default_factory=list)
    noise: list[Noise] = field(default_factory=list)
    linked_from: list[str] = field(default_factory=list)  # for an error

    @property
    def section(self) -> Section:
        if self.change == Change.UNCHANGED:
            return Section.NONE
        return Section[self.change.upper()]


def storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()


def _plain_edits(edits: list[Edit]) -> list[dict[str, Any]]:
    return [{name: value for name in Edit.__slots__ if (value := getattr(edit, name))} for edit in edits]


def _edits(plain: list[dict[str, Any]]) -> list[Edit]:
    known = ({name: value for name, value in each.items() if name in Edit.__slots__} for each in plain)
    edits = [Edit(**{"old": "", "new": "", **each}) for each in known]
    for edit in edits:
        edit.swaps = [Swap(Span(*old), Span(*new)) for old, new in edit.swaps]
    return edits


def pack_detail(edits: list[Edit], noise: list[Noise]) -> bytes | None:
    if not edits and not noise:
        return None
    return pack(json.dumps({"edits": _plain_edits(edits), "noise": [vars(each) for each in noise]}).encode())


def unpack_detail(data: bytes | None) -> tuple[list[Edit], list[Noise]]:
    if data is None:
        return [], []
    lost = [Edit("", "(The record of this change is damaged in the database.)")], list[Noise]()
    return _unpacked(data, lambda plain: (_edits(plain["edits"]), [Noise(**each) for each in plain["noise"]]), lost)


def pack_story(story: Story) -> bytes:
    return pack(json.dumps(vars(story) | {"edits": _plain_edits(story.edits)}).encode())


def unpack_story(data: bytes) -> Story:
    def build(plain: Any) -> Story:
        return Story(
            **plain
            | {
                "kind": Kind(plain["kind"]),
                "edits": _edits(plain["edits"]),
                "look": plain.get("look") and Look(*plain["look"]),
            }
        )

    return _unpacked(data, build, Story(Kind.SITEWIDE, "A story is damaged in the database; its pages' history has it"))


def pack_findings(findings: Findings) -> bytes | None:
    found = findings.sitewide
    plain = [[_plain_edits(change.edits), change.urls, change.signatures] for change in found]
    return pack(json.dumps(plain).encode()) if found else None


def unpack_findings(data: bytes | None) -> Findings:
    def build(plain: list[Any] | None) -> Findings:
        return Findings([SitewideChange(_edits(edits), *rest) for edits, *rest in plain or ()])

    return _unpacked(data, build, Findings())
