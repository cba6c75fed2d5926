"""As whom, and under which rules, one run's requests are made."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from webmon.content.filters import Filters
from webmon.content.urls import origin_of
from webmon.crawl.auth.credentials import Credentials
from webmon.crawl.auth.session import Session
from webmon.crawl.links.rules import LinkRules
from webmon.store.runs.hosts import Hosts


@dataclass(eq=False)
class RunStatus:
    """What any part of a run may have to say of it."""

    notes: list[str] = field(default_factory=list)  # for the summary
    delay: float = 0  # seconds between requests that the site's robots.txt asks for
    fault: str = ""  # once set, the run hands out nothing more and does not commit
    is_grave: bool = False  # the fault will not pass by itself
    is_shown_faintly: bool = False  # that the sign-in has worked
    is_session_spoilt: bool = False  # a link may have acted on it, as by setting a filter for all pages
    unproven: str = ""  # the fault, unless some page shows by the end of the crawl that the sign-in has worked

    def fail(self, why: str, is_grave: bool = False) -> None:
        if not self.fault:
            self.fault, self.is_grave = why, is_grave


@dataclass
class ServerClock:
    skew: float = 0  # how far it is ahead of ours


@dataclass(eq=False)
class Access:
    """Goes with every request of a run, for the downloader's middlewares and handlers."""

    start: str
    credentials: Credentials
    public: bool  # a stranger's run, which may reach public addresses only
    language: str
    filters: Filters
    rules: LinkRules
    is_on_site: Callable[[str], bool]
    address_of: Callable[[str], str]  # a link less its fresh parameters
    hosts: Hosts
    status: RunStatus
    session: Session
    shows_sign_in_faintly: bool = False  # as the last run found
    has_false_validators: bool = False  # so every page is read in full
    clock: ServerClock = field(default_factory=ServerClock)

    @cached_property
    def origin(self) -> str:
        """As the user typed it. The credentials go to no other."""
        return origin_of(self.start)
