"""Decides from its address whether a link is passed over."""

import re
from collections.abc import Iterable
from functools import cached_property

from webmon.content.address import Address
from webmon.content.reasons import Reason
from webmon.content.urls import WEB_SCHEMES
from webmon.crawl.links.actions import has_token, why_doubtful, why_it_acts
from webmon.crawl.links.platforms import is_platform_view
from webmon.crawl.links.views import is_sign_in_form, is_view
from webmon.runtime.patterns import compile_pattern

_STATIC_FILE = re.compile(r"\.(m?js|css|map|md|wasm|png|jpe?g|gif|svg|webp|avif|ico|woff2?|[ot]tf)$", re.IGNORECASE)


class LinkRules:
    """What an address alone says. The start is read whatever it says, and views like it are the user's subject."""

    def __init__(self, start: str, signed_in: bool, allow: Iterable[str], allow_actions: Iterable[str]) -> None:
        self._start_url = start
        self.signed_in = signed_in
        self._allow = [compile_pattern("allow", source) for source in allow]
        self._allow_actions = [compile_pattern("allow_actions", source) for source in allow_actions]

    @cached_property
    def _start(self) -> Address:
        return Address.parse(self._start_url)

    @cached_property
    def _watches_views(self) -> bool:
        return is_view(self._start)

    def allows_action(self, url: str) -> bool:
        return url == self._start_url or any(pattern.is_in(url) for pattern in self._allow_actions)

    def allows_view(self, url: str) -> bool:
        return self.allows_action(url) or any(pattern.is_in(url) for pattern in self._allow)

    def why_passed(self, url: str) -> Reason | None:
        if not url.startswith(WEB_SCHEMES) or self.allows_action(url):
            return None
        address = Address.parse(url)
        if why := self._why_it_acts(address, is_a_link=True):
            return why
        if is_view(address):
            return None if self.allows_view(url) or self._continues_the_start(address) else Reason.VIEW
        return self._why_doubtful(address)

    def would_act(self, url: str) -> bool:
        """Says whether an address acts, whatever the user allows. It is for webmon's own requests."""
        address = Address.parse(url)
        return bool(self._why_it_acts(address, is_a_link=False) or self._why_doubtful(address))

    def _why_it_acts(self, address: Address, is_a_link: bool) -> Reason | None:
        why = why_it_acts(address, self.signed_in, is_a_link)
        return why or (Reason.TOKEN if has_token(address, self.signed_in, self._start.parameters) else None)

    def _why_doubtful(self, address: Address) -> Reason | None:
        return why_doubtful(address, self._start.parameters) if self.signed_in else None

    def bars_a_part(self, url: str) -> bool:
        """Says whether what a page embeds, or its script asks for, acts. A token there is no sign of it."""
        if _STATIC_FILE.search(url.partition("?")[0]) or self.allows_action(url):
            return False
        return why_it_acts(Address.parse(url), self.signed_in, is_a_link=False) is not None

    def bars_redirect(self, url: str, from_start: bool) -> bool:
        """A harmless link led here, so it takes more to bar it. Where the start leads is what the user asked for."""
        if self.allows_action(url):
            return False
        address, doubts = Address.parse(url), self.signed_in and not from_start
        if why_it_acts(address, doubts) or (doubts and has_token(address, True, self._start.parameters)):
            return True
        # Only the sign-in form itself shows a signed-in run that its session has ended.
        if from_start or self.signed_in or self.allows_view(url):
            return False
        return is_sign_in_form(address) or is_platform_view(address)

    def _continues_the_start(self, address: Address) -> bool:
        """Says whether a view goes on from a start that is one, as the next page of a history does."""
        start = self._start
        return (
            self._watches_views
            and address.segments[: len(start.segments)] == start.segments
            and {*start.parameters} <= {*address.parameters}
        )
