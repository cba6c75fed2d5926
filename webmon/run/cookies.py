"""A run's cookies.

They are kept from the start but sent only once the site shows that it needs them. Otherwise a trail such as
"recently viewed" would make each page depend on the order of the crawl.
"""

from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import CookieJar


class Cookies:
    def __init__(self) -> None:
        self._jar: CookieJar | None = None
        self.needed = False
        self.refusals = 0  # pages that were refused with cookies too

    def __bool__(self) -> bool:
        return self._jar is not None

    def keep(self, request: Request, response: Response) -> None:
        if self._jar is None:
            self._jar = CookieJar()
        self._jar.extract_cookies(response, request)

    def add_to(self, request: Request) -> None:
        if self._jar is not None:
            request.headers.pop("Cookie", None)
            self._jar.add_cookie_header(request)
