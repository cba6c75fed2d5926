"""Which addresses belong to a run."""

from urllib.parse import urlsplit

from webmon.content.address import is_document
from webmon.content.urls import WEB_SCHEMES, is_loopback, origin_of, registered_domain
from webmon.crawl.arguments import Arguments
from webmon.runtime.patterns import compile_pattern


class Scope:
    """`home` is where the start led on the site's first run."""

    def __init__(self, arguments: Arguments, home: str) -> None:
        self._kind = arguments.scope
        self._reads_documents = self._kind != "page" and not (arguments.filters.select or arguments.filters.links_only)
        self._allow = [compile_pattern("allow", source) for source in arguments.allow]
        self._deny = [compile_pattern("deny", source) for source in arguments.deny]
        parts = urlsplit(home)
        self._host = (parts.hostname or "").removeprefix("www.")
        self._domain = registered_domain(self._host) if self._kind == "domain" else self._host
        self._schemes = ("http", "https") if home.startswith(WEB_SCHEMES) else (parts.scheme,)
        self._ports = {parts.port, None}
        typed = urlsplit(arguments.start).path
        below_typed = typed.endswith("/") and parts.path.startswith(typed)
        self._folder = typed if below_typed else parts.path[: parts.path.rfind("/") + 1]
        self._hosts: dict[str, str | None] = {}

    def on_site(self, url: str) -> bool:
        return self._host_of(origin_of(url)) is not None

    def denies(self, url: str) -> bool:
        return any(pattern.is_in(url) for pattern in self._deny)

    def is_in_reach(self, url: str) -> bool:
        """Whether a document may be read there. A site on loopback stays on it, and no other goes there."""
        if not self._reads_documents or not url.startswith(WEB_SCHEMES) or self.denies(url):
            return False
        return is_loopback(urlsplit(url).hostname or "") == is_loopback(self._host)

    def takes_as_a_document(self, url: str) -> bool:
        return is_document(url) and self.is_in_reach(url)

    def __contains__(self, url: str) -> bool:
        origin = origin_of(url)
        host = self._host_of(origin)
        if host is None or self._kind == "page":
            return False
        if self._kind == "path" and not (host == self._host and url.startswith(self._folder, len(origin))):
            return False
        if self.denies(url):
            return False
        return not self._allow or any(pattern.is_in(url) for pattern in self._allow)

    def _host_of(self, origin: str) -> str | None:
        """The origin's host, less www., if it is on the site."""
        if origin not in self._hosts:
            parts = urlsplit(origin)
            host = (parts.hostname or "").removeprefix("www.")
            ours = parts.port in self._ports and (host == self._domain or host.endswith("." + self._domain))
            self._hosts[origin] = host if ours and parts.scheme in self._schemes else None
        return self._hosts[origin]
