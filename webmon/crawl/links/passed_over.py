"""One run's list of the links that it passes over, with their labels and the reasons."""

from collections.abc import Callable, Iterable

from webmon.content.document import Leads
from webmon.content.reasons import Reason
from webmon.content.urls import WEB_SCHEMES
from webmon.crawl.links.actions import without_tokens
from webmon.crawl.links.rules import LinkRules
from webmon.crawl.links.views import Variants
from webmon.store.rows import PassedLink


class PassedOver:
    def __init__(self, rules: LinkRules, is_read: Callable[[str], bool], watched: Iterable[str]) -> None:
        self._rules = rules
        self._variants = Variants(is_read, watched, rules.signed_in)
        self._buttons: dict[str, str] = {}
        self._why: dict[str, Reason] = {}
        self._labels: dict[str, str] = {}  # like the next, only of links that have not turned out to be pages
        self._in_menus: set[str] = set()

    def note_markup(self, leads: Leads, unseen: set[str]) -> list[str]:
        """Takes what a page's markup says of its buttons and its `unseen` links. Gives the buttons that the user allows."""
        unseen = unseen.union(leads.buttons) if leads.buttons else unseen
        self._labels.update((url, label) for url in unseen.difference(self._labels) if (label := leads.labels.get(url)))
        self._in_menus.update(unseen.intersection(leads.menu) if unseen else ())
        self._buttons.update(leads.buttons)
        return [url for url in leads.buttons if self._rules.allows_action(url)]

    def label_of(self, url: str) -> str:
        return self._labels.get(url, "")

    def respell(self, link: str, url: str) -> None:
        """Hands a link's label on to its address less the fresh parameters."""
        if link in self._labels:
            self._labels.setdefault(url, self._labels[link])
        self._in_menus.update([url] * (link in self._in_menus))
        self.drop_label(link)

    def drop_label(self, url: str) -> None:
        self._labels.pop(url, None)
        self._in_menus.discard(url)

    def note(self, url: str, why: Reason) -> None:
        self._why[url] = why

    def forget(self, url: str) -> None:
        self._why.pop(url, None)

    def learn(self, url: str) -> None:
        self._variants.learn(url)

    def why(self, url: str) -> Reason | None:
        why = self._rules.why_passed(url)
        if why is None and url.startswith(WEB_SCHEMES) and self._variants.is_variant(url):
            return None if self._rules.allows_view(url) else Reason.VIEW
        return why

    def why_unlinked(self, url: str) -> Reason | None:
        """Says why a stored page that no plain link has led to is passed over, if it is."""
        if url in self._buttons and not self._rules.allows_action(url):
            return Reason[self._buttons[url]]
        if self._variants.is_stray_variant(url) and not self._rules.allows_view(url):
            return Reason.VIEW
        return self._why.get(url) or self.why(url)

    def listed(self, is_left: Callable[[str], bool]) -> list[PassedLink]:
        """Sorted, and without tokens. `is_left` says that a button's address is in scope and was not read as a page."""
        found = {
            url: self._rules.why_passed(url) or Reason[why] for url, why in self._buttons.items() if is_left(url)
        } | self._why
        links = (
            PassedLink(without_tokens(url), why.kind, why, self.label_of(url), url in self._in_menus)
            for url, why in found.items()
        )
        return list({link.url: link for link in sorted(links)}.values())
