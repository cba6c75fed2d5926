"""What the store takes and gives."""

import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple

from webmon.compare.edits import Edit
from webmon.compare.noise import Noise
from webmon.compare.sitewide import SitewideChange
from webmon.compare.words import Span, Swap
from webmon.content.document import Leads
from webmon.errors import WebmonError

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd


class Change(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    GONE = "gone"
    ERROR = "error"


NEWS = (Change.NEW, Change.CHANGED, Change.GONE)


_SEARCHED = 20_000  # characters of a change


class Section(IntEnum):
    """Where a run's screen lists a page."""

    CHANGED = 0
    NEW = 1
    GONE = 2
    ERROR = 3
    RESTLESS = 4
    NONE = 5


class Outcome(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    DOWN = "down"
    INTERRUPTED = "interrupted"
    FAILED = "failed"


class State(StrEnum):
    LIVE = "live"
    ALIAS = "alias"  # redirects to another page of the site
    GONE = "gone"
    RETIRED = "retired"


class Delivered(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    FAILED = "failed"  # refused for good


class Alert(NamedTuple):
    """Something has failed for the second run in a row, or works again after that."""

    url: str
    depth: int
    subject: str  # "site", "page" or "hook NAME"
    failure: str  # empty if it has recovered


def pack(data: bytes) -> bytes:
    return zstd.compress(data) if data else b""


def unpack(data: bytes) -> bytes:
    try:
        return zstd.decompress(data) if data else b""
    except zstd.ZstdError:
        raise WebmonError("The database is damaged: a stored page cannot be unpacked.") from None


@dataclass(slots=True)
class PageState:
    """What is known of a page between runs."""

    url: str
    state: str = State.LIVE
    depth: int = 0
    status: int = 0
    content_type: str = ""
    title: str = ""
    checksum: str = ""  # as reported: only a real change moves it
    digest: str = ""  # names the body that the next read is compared with
    recipe: str = ""  # names the reader, filters and hooks that gave the next three
    signature: str = ""  # the checksum of that body's content
    packed_links: bytes = b""
    forward: str | None = None
    clock: float = 0  # the server's time when this content was served
    etag: str = ""
    last_modified: str = ""
    read_at: float = 0  # the last full read, by our clock
    skew: float = 0  # how far the server's clock was ahead of ours then
    failures: int = 0  # runs in a row
    suspect: bool = False  # served junk in the last run
    memory: dict[str, Any] | None = None
    results: dict[str, Any] | None = None

    @property
    def leads(self) -> Leads:
        links, assets, buttons, wording = [*unpack(self.packed_links).decode().split("\0"), "", "", ""][:4]
        return Leads(tuple(links.split()), tuple(assets.split()), tuple(buttons.split()), wording)


def pack_leads(leads: Leads) -> bytes:
    return pack("\0".join([*map("\n".join, leads[:3]), leads.wording]).rstrip("\0").encode())


def pack_passed_over(passed: Mapping[str, str]) -> bytes | None:
    return pack(json.dumps(passed).encode()) if passed else None


def unpack_passed_over(data: bytes | None) -> dict[str, str]:
    return dict(json.loads(unpack(data))) if data else {}


@dataclass(frozen=True)
class Site:
    id: int
    start: str
    name: str
    public: bool
    memory: dict[str, Any]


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


@dataclass(frozen=True)
class Version:
    run_id: int
    url: str
    site_id: int
    status: int
    content_type: str
    digest: str
    checksum: str
    results: dict[str, Any] | None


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

    @property
    def section(self) -> Section:
        if self.change == Change.UNCHANGED:
            return Section.NONE
        if self.change == Change.CHANGED and self.edits and all(edit.rule for edit in self.edits):
            return Section.RESTLESS
        return Section[self.change.upper()]

    @property
    def words(self) -> str:
        if self.change not in NEWS:
            return ""
        lines = [self.url, self.title, *(side[:_SEARCHED] for edit in self.edits for side in (edit.old, edit.new))]
        return "\n".join(lines)[:_SEARCHED].casefold().replace("\0", "").encode(errors="replace").decode()


def _plain_edits(edits: list[Edit]) -> list[dict[str, Any]]:
    return [{name: value for name in Edit.__slots__ if (value := getattr(edit, name))} for edit in edits]


def _edits(plain: list[dict[str, Any]]) -> list[Edit]:
    edits = [Edit(**{"old": "", "new": "", **each}) for each in plain]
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
    detail = json.loads(unpack(data))
    return _edits(detail["edits"]), [Noise(**each) for each in detail["noise"]]


def pack_sitewide(found: list[SitewideChange]) -> bytes | None:
    plain = [[_plain_edits(change.edits), change.urls, change.signatures] for change in found]
    return pack(json.dumps(plain).encode()) if found else None


def unpack_sitewide(data: bytes | None) -> list[SitewideChange]:
    return [SitewideChange(_edits(edits), *rest) for edits, *rest in json.loads(unpack(data))] if data else []
