"""A run's cookies.

All are kept, but a page is sent only those that the site has shown to be needed. Otherwise a trail such as
"recently viewed" would make each page depend on the order of the crawl.
"""

import re
from collections.abc import Collection, Iterable
from http.cookiejar import CookieJar
from types import SimpleNamespace
from typing import Any
from urllib.request import Request

from webmon.content.urls import origin_of

_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")  # browsers drop such a cookie


class Session:
    """A cookie jar that knows which of its cookies the site needs. With `only_to`, no other origin gets any."""

    def __init__(self, only_to: str = "") -> None:
        self._only_to = only_to
        self._jar = CookieJar()
        self.needed: set[str] = set()  # names

    def copy(self) -> "Session":
        copy = Session(self._only_to)
        copy.needed = set(self.needed)
        for cookie in self._jar:
            copy._jar.set_cookie(cookie)
        return copy

    @property
    def names(self) -> set[str]:
        return {cookie.name for cookie in self._jar}

    def sign_in(self, url: str, set_cookie_headers: list[str]) -> None:
        """Takes the cookies that the user gave, which every page is sent."""
        if set_cookie_headers:
            self.needed |= self.keep(url, [line.encode() for line in set_cookie_headers])

    def keep(self, url: str, set_cookie_headers: Iterable[bytes]) -> set[str]:
        """Gives the cookies' names."""
        lines = [_as_text(line) for line in set_cookie_headers if not _CONTROL.search(line)]
        headers = SimpleNamespace(get_all=lambda name, default: lines if name == "Set-Cookie" else default)
        response: Any = SimpleNamespace(info=lambda: headers)
        self._jar.extract_cookies(response, Request(url))
        return {re.split("[=;]", line)[0].strip() for line in lines}

    def header(self, url: str, names: Collection[str]) -> bytes:
        """The value of a Cookie header, with those of the named cookies that go to this address."""
        if not names or self._only_to not in ("", origin_of(url)):
            return b""
        request = Request(url)
        self._jar.add_cookie_header(request)
        pairs = request.get_header("Cookie", "").split("; ")
        return "; ".join(pair for pair in pairs if pair.partition("=")[0] in names).encode("ascii", "surrogateescape")


def _as_text(line: bytes) -> str:
    """Every byte survives, whatever encoding the site meant."""
    return line.decode("ascii", "surrogateescape")
