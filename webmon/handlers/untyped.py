"""What the FTP and Gopher handlers share. Those protocols send no content type or status."""

import mimetypes
import os
import re
from urllib.parse import unquote_to_bytes, urlsplit

from scrapy import Request
from scrapy.exceptions import DownloadFailedError
from scrapy.http import Response

from webmon.run.failures import Refusal


def path_of(request: Request) -> bytes:
    path = unquote_to_bytes(urlsplit(request.url).path)
    if re.search(rb"[\r\n\0]", path):  # it would end the command that it is sent in
        raise Refusal("the address holds a control character")
    return path


def guessed_type(url: str, body: bytes = b"\0") -> str:
    return mimetypes.guess_type(url)[0] or ("application/octet-stream" if b"\0" in body[:2048] else "text/plain")


def answer(request: Request, content_type: str = "", body: bytes = b"", status: int = 200) -> Response:
    return Response(request.url, status, {"Content-Type": content_type}, body, request=request)


def lost(error: OSError) -> DownloadFailedError:
    return DownloadFailedError(
        f"no connection: {os.strerror(error.errno) if error.errno and error.errno > 0 else error}"
    )
