"""Conditional requests, and the server's clock that they go by."""

import re
import time
import zlib
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webmon.run.fetch import ACCESS, ELSEWHERE, FETCH, Fetch
from webmon.run.responses import header, http_date
from webmon.store.runs.recorder import DAY, time_since

_TRUSTED_FOR = 7 * DAY
_SURE_FOR = DAY // 2
_COMPRESSED = re.compile(r'(?:--?|;)(?:gzip|br|deflate|zstd)(?="$)')


class ConditionalMiddleware:
    def __init__(self, asks_conditionally: bool) -> None:
        self._asks_conditionally = asks_conditionally

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        # Scrapy's cache would keep a 304 as the page. It does its own validating, if its policy says so.
        return cls(not crawler.settings.getbool("HTTPCACHE_ENABLED"))

    def process_request(self, request: Request) -> None:
        fetch: Fetch | None = request.meta.get(FETCH)
        if fetch is None or fetch.hops or not (fetch.first_look and self._asks_conditionally):
            return
        known = fetch.visit.stored
        # After an error the server's validator may stand for the junk that it served.
        if known is None or not fetch.trusts_stored or known.suspect or fetch.access.has_false_validators:
            return
        # Each page has its own hour of the week for a full read, so that every day's run puts some validators to the test.
        until_its_hour = (zlib.crc32(known.url.encode()) - known.read_at) % _TRUSTED_FOR
        trusted_for = max(_SURE_FOR, until_its_hour)
        if not -DAY < time_since(known.read_at, known.skew, fetch.access.clock.skew) < trusted_for:
            return
        if known.etag and known.etag.isascii():
            request.headers[b"If-None-Match"] = _spellings(known.etag)
        elif known.last_modified:
            request.headers[b"If-Modified-Since"] = known.last_modified

    def process_response(self, request: Request, response: Response) -> Response:
        access = request.meta.get(ACCESS)
        if access and not request.meta.get(ELSEWHERE) and (served := http_date(header(response, b"Date"))):
            access.clock.skew = served - time.time()
        return response


def _spellings(etag: str) -> str:
    """Apache adds -gzip to the tag of what it compresses, and then matches only the tag without it."""
    plain = _COMPRESSED.sub("", etag)
    return etag if plain == etag else f"{plain}, {etag}"
