"""A run's cookies.

They are kept from the start but sent only once the site shows that it needs them. Otherwise a trail such as
"recently viewed" would make each page depend on the order of the crawl.
"""

from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from webmon.content.urls import origin_of
from webmon.run.credentials import Credentials


class Cookies:
    def __init__(self, start: str, credentials: Credentials) -> None:
        self._jar: CookieJar | None = None
        self._only_to = origin_of(start) if credentials else ""
        self.needed = bool(credentials)
        self.refusals = 0  # pages that were refused with cookies too
        self._start, self._credentials = start, credentials

    def load(self) -> None:
        if given := self._credentials.set_cookie_headers(self._start):
            self.keep(Request(self._start), Response(self._start, headers={"Set-Cookie": given}))

    def __bool__(self) -> bool:
        return self._jar is not None

    def keep(self, request: Request, response: Response) -> None:
        if self._jar is None:
            self._jar = CookieJar()
        self._jar.extract_cookies(response, request)

    def add_to(self, request: Request) -> None:
        if self._jar is not None and self._only_to in ("", origin_of(request.url)):
            request.headers.pop("Cookie", None)
            self._jar.add_cookie_header(request)
