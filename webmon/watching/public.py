"""What strangers may ask for, by mail or by web form. Each change waits for its address to confirm it."""

from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from webmon.config import Config
from webmon.content.urls import WEB_SCHEMES
from webmon.crawl.arguments import parse_address
from webmon.crawl.frontier.levels import LONGEST_URL
from webmon.crawl.schedule import how_often
from webmon.errors import WebmonError
from webmon.handlers.guard import PublicGuard
from webmon.report.text import counted
from webmon.store.database import Database
from webmon.store.editing import editing
from webmon.store.people.correspondence import Correspondence, Pending, new_pending
from webmon.store.people.subscriptions import Subscription, Subscriptions
from webmon.watching.registry import WatchRequest, register

MOST_WATCHES = 50  # for one address


class PublicSignup:
    def __init__(self, database: Database, config: Config) -> None:
        self._database, self._config = database, config
        self.subscriptions = Subscriptions(database)
        self.letters = Correspondence(database)

    @property
    def reach(self) -> str:
        """Says how much of a site is watched."""
        depth, most = self._config.public_depth, self._config.public_max_pages
        beyond = "it links to" if depth == 1 else f"within {counted(depth, 'link')} of it" if depth else "it leads to"
        return f"the pages of its site {beyond}, {counted(most, 'page')} at most"

    def checked_url(self, typed: str) -> str:
        """Refuses a plainly private address early. The guard that counts is on each connection."""
        url = parse_address(typed, "The URL")
        if not url.startswith(WEB_SCHEMES):
            raise WebmonError("The URL must be an http or https address.")
        if len(url) > LONGEST_URL:
            raise WebmonError(f"The URL is over {LONGEST_URL:,} characters long.")
        with suppress(ValueError):  # a name, not a number
            if not PublicGuard(self._config.public_networks).allows(urlsplit(url).hostname or ""):
                raise WebmonError(f"{url} is not a public address.")
        return url

    def request(self, address: str, action: str, typed: str) -> Pending:
        url = self.checked_url(typed) if action == "register" else parse_address(typed, "The URL")
        if action == "cancel" and not self._matching(address, url):
            raise WebmonError(f"{url} is not registered for this address.")
        return new_pending(address, action, url)

    def confirm(self, pending: Pending) -> str:
        """Carries the request out, unless that has been done, and says what was done."""
        if pending.done:
            return pending.done
        if pending.action == "cancel":
            self.cancel(self._matching(pending.address, pending.url))
            done = f"{pending.url} is no longer watched for you." if pending.url else "You will be told of no site."
        else:
            done = self._register(pending.address, pending.url)
        self.letters.note_done(pending.token, done)
        return done

    def _register(self, address: str, url: str) -> str:
        if len(self.subscriptions.of_target(address)) >= MOST_WATCHES:
            raise WebmonError(f"An address can register {MOST_WATCHES} URLs at most.")
        with editing(self._database) as editor:
            options = {} if editor.find(url, "", public=True) else {"depth": self._config.public_depth}
            watch, _, ((preferences, _),) = register(editor, WatchRequest({"start": url}, (address,), options, True))
        if watch.plan.paused or preferences.paused:
            return f"{url} is registered for you, but the operator has paused it. You will be told nothing until it is resumed."
        when = "daily" if watch.plan.every == "1d" else how_often(watch.plan)
        return f"{url} is now checked {when}, with {self.reach}. You will be told when any of them changes."

    def cancel(self, subscriptions: Iterable[Subscription]) -> None:
        with editing(self._database) as editor:
            for each in subscriptions:
                editor.unsubscribe(each)

    def _matching(self, address: str, url: str) -> list[Subscription]:
        """With no URL, all of the address's."""
        return [each for each in self.subscriptions.of_target(address) if url in ("", each.start)]


def told_apart(subscription: Subscription) -> str:
    """What sets a subscription apart from another of the same address, for its subscriber."""
    wishes = subscription.preferences
    terms = [subscription.name, "registered by you" if subscription.public else "added by the operator"]
    terms += [*wishes.only, *wishes.keywords, *wishes.conditions, "paused" * wishes.paused]
    return ", ".join(filter(None, terms))
