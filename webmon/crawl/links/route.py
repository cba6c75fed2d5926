"""Where a run's redirects lead, and which of them may be followed."""

from collections.abc import Iterable

from webmon.content.address import Address, is_document
from webmon.content.urls import likeness, origin_of
from webmon.crawl.arguments import Arguments
from webmon.crawl.links.families import Families
from webmon.crawl.links.rules import LinkRules
from webmon.crawl.links.scope import Scope
from webmon.crawl.links.views import is_sign_in_form
from webmon.detect.pages import Sample, Visit


class Route:
    def __init__(self, arguments: Arguments, remembered: list[str] | None, barred: Iterable[str] = ()) -> None:
        self._arguments = arguments
        self.hops = remembered or [arguments.start]  # from the start to the site, as the first run found them
        self._settled = remembered is not None
        self.scope = Scope(arguments, self.hops[-1])
        self.entrances = {arguments.start}  # the start, and what it redirects to
        self.rules = LinkRules(arguments.start, bool(arguments.credentials), arguments.allow, arguments.allow_actions)
        self.families = Families(
            barred, lambda url: url == arguments.credentials.login or self.rules.allows_action(url)
        )
        self._assets: set[str] = set()
        self._aliases: dict[str, str] = {}

    def settle(self, hops: list[str]) -> None:
        """On a first run, the host that the start leads to is the site."""
        if not self._settled:
            self._settled, self.hops = True, hops
            self.scope = Scope(self._arguments, hops[-1])

    def is_on_site(self, url: str) -> bool:
        return self.scope.on_site(url)

    def admits(self, url: str) -> bool:
        return url in self.entrances or url in self._assets or url in self.scope or self.scope.takes_as_a_document(url)

    def embed(self, images: Iterable[str]) -> None:
        """A page's images belong to it wherever on the site they are."""
        self._assets.update(url for url in images if self.scope.on_site(url) and not self.scope.denies(url))

    def open_to_hooks(self, url: str) -> bool:
        """A hook on a single page may still ask its site for more."""
        return self.admits(url) or (self._arguments.scope == "page" and self.scope.on_site(url))

    def hands_out(self, url: str, target: str) -> bool:
        """Whether a redirect leads to a document outside the scope. Such an address is often signed, and good for minutes."""
        is_outside = target not in self.scope and (not self.scope.on_site(target) or is_document(target))
        if not (is_outside and (is_document(url) or is_document(target)) and self.scope.is_in_reach(target)):
            return False
        return not is_sign_in_form(Address.parse(target))

    def may_lead(self, visit: Visit, target: str) -> bool:
        if self.rules.bars_redirect(target, visit.is_start) or (not visit.is_start and self.families.bars(target)):
            return False
        if not visit.is_start:
            return self.admits(target) or self.hands_out(visit.url, target)
        return not self._settled or self.scope.on_site(target) or origin_of(target) in map(origin_of, self.hops)

    def note_forward(self, visit: Visit, target: str, is_alias: bool) -> None:
        if is_alias:
            self._aliases[visit.url] = target
        if visit.is_start and self.may_lead(visit, target):
            self.entrances.add(target)

    def loops(self, url: str) -> bool:
        passed = set()
        while url in self._aliases and url not in passed:
            passed.add(url)
            url = self._aliases[url]
        return url in passed

    def is_respelled(self, url: str) -> bool:
        return url in self._aliases and likeness(self._aliases[url]) == likeness(url)

    def leads_home(self, visit: Visit, target: str | None) -> bool:
        if target is None or not self.scope.on_site(target) or likeness(target) == likeness(visit.url):
            return False
        homes = [origin_of(self.hops[-1]), origin_of(visit.url), *(() if visit.is_start else self.entrances)]
        return not {likeness(target), likeness(self._aliases.get(target, target))}.isdisjoint(map(likeness, homes))

    def newly_leads_home(self, visit: Visit, sample: Sample) -> bool:
        was_a_page = visit.known is not None and visit.known.status < 300
        return was_a_page and self.leads_home(visit, sample.forward)
