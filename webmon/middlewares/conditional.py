"""Conditional requests, and the server's clock that they go by."""

import re
import time
import zlib

from scrapy import Request
from scrapy.http import Response

from webmon.run.ledger import DAY, time_since
from webmon.run.sampler import ERRAND, RUN, Errand, header, http_date

_TRUSTED_FOR = 7 * DAY
_SPREAD = DAY  # so that a site's full reads do not all fall on one run
_COMPRESSED = re.compile(r'(?:--?|;)(?:gzip|br|deflate|zstd)(?="$)')


class ConditionalMiddleware:
    def process_request(self, request: Request) -> None:
        errand: Errand | None = request.meta.get(ERRAND)
        if errand is None or errand.hops or not errand.first_look:
            return
        known = errand.visit.stored
        # After an error the server's validator may stand for the junk that it served.
        if known is None or known.recipe != errand.run.recipe or known.suspect:
            return
        trusted_for = _TRUSTED_FOR - zlib.crc32(known.url.encode()) % _SPREAD
        if not -DAY < time_since(known.read_at, known.skew, errand.run.skew) < trusted_for:
            return
        if known.etag and known.etag.isascii():
            request.headers[b"If-None-Match"] = _spellings(known.etag)
        elif known.last_modified:
            request.headers[b"If-Modified-Since"] = known.last_modified

    def process_response(self, request: Request, response: Response) -> Response:
        run = request.meta.get(RUN)
        if run and (served := http_date(header(response, b"Date"))):
            run.skew = served - time.time()
        return response


def _spellings(etag: str) -> str:
    """Apache adds -gzip to the tag of what it compresses, and then matches only the tag without it."""
    plain = _COMPRESSED.sub("", etag)
    return etag if plain == etag else f"{plain}, {etag}"
