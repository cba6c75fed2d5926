"""A page on its way through a run."""

from dataclasses import dataclass, field
from typing import Any

from webmon.compare.clock import Mark
from webmon.compare.edits import Edit
from webmon.compare.noise import Noise
from webmon.content.document import Capture, Document
from webmon.store.rows import Change, PageState, State


@dataclass(slots=True)
class Visit:
    url: str
    depth: int
    known: PageState | None = None
    linked: bool = True
    is_start: bool = False  # or what the start redirects to
    old_fields: list[str] | None = None  # the hooks' lines for the stored version, as today's hooks give them
    fresh_spelling: str = ""  # the address with the fresh parameters that its link had
    sent_at: float | None = None  # by the monotonic clock, like the next
    not_before: float = 0
    was_put_off: bool = False

    @property
    def spelling(self) -> str:
        return self.fresh_spelling or self.url

    @property
    def stored(self) -> PageState | None:
        """The version to compare with, which a page that is gone no longer has."""
        return self.known if self.known and self.known.state != State.GONE else None


@dataclass(frozen=True)
class HookResult:
    success: bool
    values: dict[str, Any] | None  # None if the hook's conf dropped them
    identities: set[str] = field(default_factory=set)  # values that must not come twice in a run


@dataclass(slots=True)
class Sample:
    """One look at a page. With neither an error nor a document, it is the stored version again."""

    url: str
    checked_at: float
    status: int | None = None
    error: str = ""
    barred: bool = False  # by robots.txt
    capture: Capture | None = None
    document: Document | None = None
    forward: str | None = None  # where it redirects to
    refresh: str | None = None  # where a Refresh header leads
    is_alias: bool = False  # that is another page of the site
    clock: float = 0
    skew: float = 0
    etag: str = ""
    last_modified: str = ""
    headers: dict[str, str] = field(default_factory=dict)  # kept only for hooks
    hook_results: dict[str, HookResult] = field(default_factory=dict)
    results: dict[str, Any] | None = None  # the same, as they are stored

    @property
    def is_missing(self) -> bool:
        return self.status in (404, 410)


@dataclass(slots=True)
class Difference:
    """A sample set against the stored version, which is read again with today's filters."""

    old: Document
    new: Document
    edits: list[Edit]
    marks: list[list[Mark]]  # for each edit, what a rule could explain


@dataclass(slots=True)
class Verdict:
    change: Change
    sample: Sample
    edits: list[Edit] = field(default_factory=list)
    noise: list[Noise] = field(default_factory=list)
    error: str = ""
    suspect: bool = False
    memory: dict[str, Any] = field(default_factory=dict)  # what to remember of the page besides


@dataclass(slots=True)
class Page:
    visit: Visit
    sample: Sample
    difference: Difference | None = None
    was_held: bool = False
    verdict: Verdict | None = None
