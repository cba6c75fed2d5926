"""What strangers may ask for, by mail or by web form. Each change waits for its address to confirm it."""

from contextlib import suppress
from urllib.parse import urlsplit

from webmon.config import Config
from webmon.content.urls import WEB_SCHEMES
from webmon.crawl.arguments import parse_address
from webmon.crawl.frontier import LONGEST_URL
from webmon.errors import WebmonError
from webmon.handlers.guard import PublicGuard
from webmon.store.correspondence import Correspondence, Pending, new_pending
from webmon.store.database import Database
from webmon.store.watches import Watch, Watches
from webmon.watching.registry import WatchRequest, register

MOST_WATCHES = 50  # for one address


class PublicSignup:
    def __init__(self, database: Database, config: Config) -> None:
        self._config = config
        self.watches = Watches(database)
        self.letters = Correspondence(database)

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
        """Carries the request out, and says what was done."""
        if pending.action == "cancel":
            self.watches.remove([watch.id for watch in self._matching(pending.address, pending.url)])
            done = f"{pending.url} is no longer watched for you."
        elif len(self.watches.of_target(pending.address)) >= MOST_WATCHES:
            raise WebmonError(f"An address can register {MOST_WATCHES} URLs at most.")
        else:
            with self.watches.editing() as editor:
                register(
                    editor,
                    WatchRequest(
                        {"start": pending.url}, (pending.address,), {"depth": self._config.public_depth}, public=True
                    ),
                )
            done = f"{pending.url} is now checked daily, and you will be told when it changes."
        self.letters.use_up(pending.token)
        return done

    def _matching(self, address: str, url: str) -> list[Watch]:
        return [watch for watch in self.watches.of_target(address) if watch.start == url]
