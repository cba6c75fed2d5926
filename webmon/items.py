from dataclasses import InitVar, dataclass, field
from datetime import UTC, datetime
from typing import Any

from webmon.run.pages import Page
from webmon.run.site import SiteRun


@dataclass
class PageItem:
    """One page checked. Only the fields are exported: not `run`, `page`, `withheld` or `links`."""

    of_run: InitVar[SiteRun]
    of_page: InitVar[Page]
    url: str = ""
    depth: int = 0
    status: int | None = None
    content_type: str = ""
    title: str = ""
    checked_at: str = ""
    change: str = ""
    checksum: str | None = None
    previous_checksum: str | None = None
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    noise: list[dict[str, str]] = field(default_factory=list)
    error: str | None = None
    results: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self, of_run: SiteRun, of_page: Page) -> None:
        self.run, self.page = of_run, of_page
        self.withheld: set[str] = set()  # hooks whose results were dropped, or were duplicates
        self.url, self.depth = of_page.visit.url, of_page.visit.depth
        self.checked_at = datetime.fromtimestamp(of_page.sample.checked_at, UTC).isoformat(timespec="seconds")

    @property
    def links(self) -> list[str]:
        verdict = self.page.verdict
        read = verdict.sample.document if verdict and not verdict.error else None
        source = read or self.page.visit.stored
        return list(source.leads.links) if source else []
