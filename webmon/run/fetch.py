"""What goes with each of webmon's requests, in its meta, through every redirect and retry."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webmon.content.picture import Picture
from webmon.content.urls import host_of, identity
from webmon.crawl.access import Access
from webmon.crawl.arguments import Arguments
from webmon.crawl.auth.session import Session
from webmon.detect.pages import Visit

ACCESS = "webmon_access"  # the run's Access
FETCH = "webmon_fetch"  # a Fetch; without one, no redirect is followed and no cookie kept
FOR_A_PAGE = "webmon_for_a_page"  # a large file is then watched by its headers
BY_STEPS = "webmon_by_steps"  # it has the cookies of their tab, and none of the run's
WITH_PASSWORD = "webmon_with_password"  # it is neither repeated nor logged
ELSEWHERE = "webmon_elsewhere"  # for a document on another host, to which a page must not lead us inwards
AS_IT_IS = "webmon_as_it_is"  # a repeat of a request that the middlewares have already prepared

# Scrapy's own middlewares leave these requests to webmon's, which know the run.
_LEFT_TO_WEBMON = dict.fromkeys(
    ("dont_redirect", "dont_merge_cookies", "dont_obey_robotstxt", "handle_httpstatus_all", "verbatim_url"), True
)


def run_meta(access: Access, url: str) -> dict[str, Any]:
    """Gives the meta that any request of a run carries."""
    meta = {**_LEFT_TO_WEBMON, ACCESS: access, "download_slot": host_of(url)}
    if access.public:
        meta["proxy"] = None  # a proxy would hide the address that is connected to
    return meta


@dataclass(eq=False)
class Fetch:
    """One address being fetched, to the end of its redirects."""

    access: Access
    visit: Visit
    may_lead_to: Callable[[str], bool]  # which redirects are followed
    first_look: bool = False  # the crawl's own visit, and not a second opinion
    is_for_a_page: bool = True  # and not for a sitemap or a hook
    is_aside: bool = False  # made for webmon's own purposes, so the cookies that it is given are not the run's
    tests_the_sign_in: bool = False  # it goes in the session that it is given, whatever has become of that
    trusts_stored: bool = False  # the stored version was read as it would be now, so a 304 will do
    with_cookies: bool = False  # all of them, and not only those that the site needs
    hops: list[tuple[int, str]] = field(default_factory=list)  # the status and target of each redirect followed
    session_number: int = 0  # of the `login` session that it was sent in
    picture: Picture | None = None
    plain: str = ""  # the rendered page without what scrolling and inner trees add, if they add anything

    @cached_property
    def session(self) -> Session:
        return self.access.session.copy() if self.is_aside else self.access.session

    def may_follow(self, target: str) -> bool:
        return identity(target) == identity(self.visit.url) or self.may_lead_to(target)

    def is_elsewhere(self, url: str) -> bool:
        return self.is_for_a_page and not self.visit.is_start and not self.access.is_on_site(url)

    def request(self, url: str | None = None, meta: dict[str, Any] | None = None, **options: Any) -> Request:
        url = url or self.visit.spelling or self.visit.url
        ours = run_meta(self.access, url) | {
            FETCH: self,
            FOR_A_PAGE: self.is_for_a_page,
            ELSEWHERE: self.is_elsewhere(url),
        }
        return Request(url, meta=meta | ours if meta else ours, dont_filter=True, **options)


def stand_down_unless(crawler: Crawler, is_needed: Callable[[Arguments], object]) -> None:
    """For a middleware that few runs need, since each costs every request some time. Watches may need any."""
    arguments = getattr(crawler.spider, "arguments", None)
    if isinstance(arguments, Arguments) and not is_needed(arguments):
        raise NotConfigured
