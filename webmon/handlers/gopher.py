"""Gopher (RFC 1436), with URLs as RFC 4266 has them: /TYPEselector."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import closing
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.http import Response

from webmon.content.kinds import MENU, is_large_file
from webmon.handlers.large_files import described
from webmon.handlers.limited import LimitedHandler
from webmon.handlers.untyped import answer, guessed_type, lost, path_of
from webmon.run.failures import Refusal

_END = re.compile(rb"(?:^|(?<=\n))\.\r?\n?\Z")
# Gopher has no status. A server says "not found" as an error item, or as a line in place of a text file.
_ERROR = re.compile(rb"(?:3([^\t\r\n]*)\t[^\t\r\n]*\t[^\t\r\n]*\t\d*|Error: ([^\r\n]*))\r?\n")
_MISSING = re.compile(rb"not found|not exist|no such", re.IGNORECASE)
_LONGEST_ERROR = 1_000  # bytes


class GopherHandler(LimitedHandler):
    async def download(self, request: Request) -> Response:
        path, server = path_of(request), urlsplit(request.url)
        kind, selector = path[1:2] or b"1", path[2:]
        if kind in b"s;" or (kind != b"1" and is_large_file(request.url, "")):
            return answer(request, *described(guessed_type(request.url), None, ""))
        try:
            reader, writer = await asyncio.open_connection(server.hostname, server.port or 70)
            with closing(writer):
                writer.write(selector + b"\r\n")
                body = await self.gathered(_chunks(reader))
        except TimeoutError:
            raise
        except OSError as error:
            raise lost(error) from None
        if len(body) < _LONGEST_ERROR and (error_item := _ERROR.match(body)):
            said = error_item[1] or error_item[2] or b""
            if _MISSING.search(said):
                return answer(request, status=404)
            if error_item[2] is None:
                raise Refusal(f"the Gopher server answered: {said.decode(errors='replace')}")
        if kind in b"01":
            body = re.sub(rb"(?m)^\.\.", b".", _END.sub(b"", body))
        return answer(
            request,
            {b"0": "text/plain", b"1": MENU, b"h": "text/html"}.get(kind) or guessed_type(request.url, body),
            body,
        )


async def _chunks(reader: asyncio.StreamReader) -> AsyncIterator[bytes]:
    while chunk := await reader.read(65_536):
        yield chunk
