"""Makes aiohttp as forgiving as a browser.

aiohttp still does all the parsing. Its parser is handed tidied header lines, and is stopped at the end of the
answer. There is no public way to do that, so aiohttp's minor version is pinned in pyproject.toml.
"""

import re
from collections.abc import Iterable
from typing import Any

from aiohttp import ClientRequest, ClientResponse
from aiohttp.client_exceptions import ClientPayloadError
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http_parser import HttpResponseParserPy, RawResponseMessage

_LONGEST_LINE = 262_144  # bytes; Chromium's limit for a whole head
_MOST_LINES = 1_000
_STATUS = re.compile(rb".{0,4}?(http/\d(?:\.\d)?)", re.IGNORECASE | re.DOTALL)
_FIELD = re.compile(rb"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)", re.DOTALL)
_PLAIN_FIELD = rb"(?!content-length|transfer-encoding)[\w-]+:[^\r\n\0]*\n"
_FRAMING = rb"(?:content-length: \d+|transfer-encoding: chunked)\n"
_TIDY = re.compile(rb"HTTP/1\.1 [^\n]*\n(?i:(?:%b)*+(?:%b)?(?:%b)*+)" % (_PLAIN_FIELD, _FRAMING, _PLAIN_FIELD))
_PRINTED_FIELDS = rb"(?:(?!content-length|transfer-encoding|upgrade)[a-z0-9-]+: [ -~]*\r\n){0,50}+"
_FAULTLESS = re.compile(
    rb"HTTP/1\.1 (200|304) [ -~]*\r\n(?i:%b(?:content-length: (\d{1,9})\r\n%b)?)\r\n"
    % (_PRINTED_FIELDS, _PRINTED_FIELDS)
)
_LONGEST_PLAIN_HEAD = 8_000  # bytes; under aiohttp's limit for a line
_BLANKED = bytes.maketrans(b"\r\0", b"  ")


class LenientRequest(ClientRequest):
    """Header values are Latin-1 strings, each character of which is sent as one byte."""

    async def send(self, conn: Connection) -> ClientResponse:
        protocol = conn.protocol
        assert protocol is not None
        protocol._parser = _FirstBytes(protocol, self)  # type: ignore[assignment]
        if not all(map(str.isascii, self.headers.values())):
            protocol.transport = _Latin1Head(protocol)  # type: ignore[assignment]
        return await super().send(conn)


class _FirstBytes:
    """Stands in for the parser until there are bytes. aiohttp's own, which is faster, gets a faultless answer."""

    def __init__(self, protocol: ResponseHandler, request: ClientRequest) -> None:
        self._protocol, self._strict = protocol, protocol._parser
        self._loop, self._has_body = request.loop, request.method != "HEAD"

    def __getattr__(self, name: str) -> Any:
        return getattr(self._strict, name)

    def feed_data(self, data: bytes) -> Any:
        parser = self._strict if self._strict and self._has_body and _is_faultless(data) else self._lenient()
        self._protocol._parser = parser
        return parser.feed_data(data)

    def _lenient(self) -> "_OneAnswerParser":
        return _OneAnswerParser(
            self._protocol,
            self._loop,
            payload_exception=ClientPayloadError,
            response_with_body=self._has_body,
            read_until_eof=True,
            auto_decompress=False,
            max_line_size=_LONGEST_LINE,
            max_field_size=_LONGEST_LINE,
            max_headers=_MOST_LINES,
            max_msg_queue_size=1,
        )


def _is_faultless(data: bytes) -> bool:
    """Whether it is one whole answer with a short, plain head, and nothing more."""
    head = _FAULTLESS.match(data, 0, _LONGEST_PLAIN_HEAD)
    if head is None:
        return False
    status, length = head.groups()
    return len(data) - head.end() == (0 if status == b"304" else int(length or -1))


class _OneAnswerParser(HttpResponseParserPy):
    _has_begun = _has_answer = False

    def parse_message(self, lines: list[bytes]) -> RawResponseMessage:
        if _TIDY.fullmatch(b"\n".join(lines)):
            return super().parse_message(lines)
        return super().parse_message([_tidy_status(lines[0]), *_tidy_fields(lines[1:]), b""])

    def feed_data(self, data: bytes, *args: Any, **kwargs: Any) -> Any:
        if not self._has_begun:
            data = data.lstrip()
            self._has_begun = bool(data)
        messages, upgraded, tail = super().feed_data(data)
        while messages and messages[-1][0].code < 200 and not upgraded:  # such as 103 Early Hints
            self.message_consumed()
            messages, upgraded, tail = super().feed_data(b"")
        self._has_answer |= bool(messages)
        if self._has_answer and self._tail:  # bytes after the end, which must not pass for the next answer
            self._tail = b""
            self.protocol.force_close()
        return messages, upgraded, tail


def _tidy_status(line: bytes) -> bytes:
    found = _STATUS.match(line)
    return (found[1].upper() + b".0")[:8] + line[found.end() :] if found else line


def _tidy_fields(lines: list[bytes]) -> list[bytes]:
    """Gives the header lines less those that are no header, with one statement of where the body ends."""
    fields: list[list[bytes]] = []
    value: list[bytes] = []
    for line in lines:
        line = line.translate(_BLANKED)
        if found := _FIELD.match(line):
            value = [found[1], b":", found[2]]
            fields.append(value)
        elif line.startswith((b" ", b"\t")):
            value.append(line)
        else:
            value = []
    kept, lengths, chunked = [], set(), False
    for parts in fields:
        name = parts[0].lower()
        if name == b"content-length":
            lengths |= {int(each) for each in b"".join(parts[2:]).split(b",") if each.strip().isdigit()}
        elif name == b"transfer-encoding":
            chunked |= b"chunked" in b"".join(parts[2:]).lower()
        else:
            kept.append(b"".join(parts))
    if chunked:
        kept.append(b"Transfer-Encoding: chunked")
    elif lengths:  # aiohttp refuses lengths that disagree, as browsers do
        kept.append(b"Content-Length: " + b", ".join(b"%d" % each for each in lengths))
    return kept


class _Latin1Head:
    """Stands in for the transport for one write, because aiohttp can only write a head as UTF-8."""

    def __init__(self, protocol: ResponseHandler) -> None:
        assert protocol.transport
        self._protocol, self._transport = protocol, protocol.transport

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        self._protocol.transport = self._transport
        head, blank_line, body = bytes(data).partition(b"\r\n\r\n")
        self._transport.write(head.decode().encode("latin-1") + blank_line + body)

    def writelines(self, chunks: Iterable[bytes]) -> None:
        self.write(b"".join(chunks))
