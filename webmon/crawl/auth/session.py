"""A run's cookies.

All are kept, but a page is sent only those that the site has shown to be needed. Otherwise a trail such as
"recently viewed" would make each page depend on the order of the crawl.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from http.cookiejar import CookieJar
from types import SimpleNamespace
from typing import Any
from urllib.request import Request

from webmon.content.urls import origin_of

_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")  # browsers drop such a cookie


class Session:
    """A cookie jar that knows which of its cookies the site needs. With `only_to`, no other origin gets any."""

    def __init__(self, only_to: Collection[str] = ()) -> None:
        self._only_to = only_to
        self._jar = CookieJar()
        self.needed: set[str] = set()  # names

    def emptied(self) -> "Session":
        return Session(self._only_to)

    def copy(self) -> "Session":
        copy = self.emptied()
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

    def for_a_browser(self) -> list[dict[str, Any]]:
        return [
            {"name": each.name, "value": each.value or "", "path": each.path, "secure": each.secure}
            | {"domain": each.domain.removesuffix(".local") if each.domain.count(".") == 1 else each.domain}
            for each in self._jar
            if (each.name + (each.value or "")).isascii()
        ]

    def take_from_a_browser(self, cookies: Iterable[Mapping[str, Any]]) -> None:
        for each in cookies:
            host = each["domain"].lstrip(".")
            scope = f"; Domain={host}" * (host != each["domain"]) + "; Secure" * each["secure"]
            self.sign_in(f"https://{host}/", [f"{each['name']}={each['value']}; Path={each['path']}{scope}"])

    def keep(self, url: str, set_cookie_headers: Iterable[bytes]) -> set[str]:
        """Gives the cookies' names."""
        lines = [_as_text(line) for line in set_cookie_headers if not _CONTROL.search(line)]
        headers = SimpleNamespace(get_all=lambda name, default: lines if name == "Set-Cookie" else default)
        response: Any = SimpleNamespace(info=lambda: headers)
        self._jar.extract_cookies(response, Request(url))
        return {re.split("[=;]", line)[0].strip() for line in lines}

    def header(self, url: str, names: Collection[str]) -> bytes:
        """The value of a Cookie header, with those of the named cookies that go to this address."""
        if not names or (self._only_to and origin_of(url) not in self._only_to):
            return b""
        request = Request(url)
        self._jar.add_cookie_header(request)
        pairs = request.get_header("Cookie", "").split("; ")
        return "; ".join(pair for pair in pairs if pair.partition("=")[0] in names).encode("ascii", "surrogateescape")


def _as_text(line: bytes) -> str:
    """Every byte survives, whatever encoding the site meant."""
    return line.decode("ascii", "surrogateescape")
