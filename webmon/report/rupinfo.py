"""rupinfo records: a site's new, changed and deleted addresses in a SOIF frame (RFC 2655)."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from webmon.errors import WebmonError

_ATTRIBUTES = {"changed": "URLS-Changed", "new": "URLS-New", "gone": "URLS-Deleted"}
_CHANGES = {attribute.lower().encode(): change for change, attribute in _ATTRIBUTES.items()}
_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*@rupinfo\s*\{[ \t]*(\S+)", re.IGNORECASE)
_ATTRIBUTE = re.compile(rb"\s*([\w-]+)\{(\d{1,12})\}:[ \t]")
_CLOSING = re.compile(rb"\s*\}\s*")
_ENTRY = re.compile(rb"\[(\d{1,11}),[^\]]*\][ \t]+(\S+)")


class MalformedRecord(WebmonError):
    def __init__(self, why: str, offset: int) -> None:
        super().__init__(f"Not a rupinfo record: {why} at byte {offset}.")


@dataclass(frozen=True, slots=True)
class Entry:
    change: str
    url: str
    at: int  # Unix time


@dataclass
class Record:
    site: str
    entries: list[Entry] = field(default_factory=list)

    def add(self, change: str, url: str, at: float) -> None:
        """A verdict that is no news is left out."""
        if change in _ATTRIBUTES:
            self.entries.append(Entry(str(change), url, int(at)))


def write(record: Record) -> bytes:
    parts = [f"@rupinfo {{ {_one_word(record.site)}\n".encode()]
    for change, attribute in _ATTRIBUTES.items():
        entries = (entry for entry in record.entries if entry.change == change)
        value = "".join(f"[{entry.at},{_spelled(entry.at)}] {_one_word(entry.url)}\n" for entry in entries).encode()
        if value:
            parts += [f"{attribute}{{{len(value)}}}:\t".encode(), value]
    return b"".join([*parts, b"}\n"])


def _one_word(url: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]", lambda found: quote(found[0]), url)


def _spelled(at: int) -> str:
    """Spells a time as `date` prints it, whatever the locale."""
    utc = time.gmtime(at)
    return f"{_DAYS[utc.tm_wday]} {_MONTHS[utc.tm_mon - 1]} {time.strftime('%d %H:%M:%S UTC %Y', utc)}"


def read(data: bytes) -> list[Record]:
    """Every record in `data`, which must hold at least one and nothing else."""
    try:
        return _records(data)
    except MalformedRecord:
        if b"\r\n" not in data:
            raise
    return _records(data.replace(b"\r\n", b"\n"))  # an editor has changed the line ends, but not the counts


def _records(data: bytes) -> list[Record]:
    records: list[Record] = []
    at = 0
    while not records or at < len(data):
        opening = _OPENING.match(data, at)
        if not opening:
            raise MalformedRecord('"@rupinfo { URL" is missing', at)
        record, at = Record(_text(opening[1], at)), opening.end()
        while not (closing := _CLOSING.match(data, at)):
            attribute = _ATTRIBUTE.match(data, at)
            if not attribute:
                raise MalformedRecord("an attribute or the closing brace is missing", at)
            start, at = attribute.end(), attribute.end() + int(attribute[2])
            if at > len(data):
                raise MalformedRecord(f"{attribute[1].decode()} is shorter than its count", start)
            if change := _CHANGES.get(attribute[1].lower()):
                if data[at - 1 : at] != b"\n" and data[at : at + 1] not in (b"\n", b"\r") and at > start:
                    raise MalformedRecord(f"the count of {attribute[1].decode()} ends within a line", at)
                record.entries += _entries(change, data[start:at], start)
        records.append(record)
        at = closing.end()
    return records


def _entries(change: str, value: bytes, offset: int) -> Iterator[Entry]:
    for line in value.splitlines(keepends=True):
        if entry := _ENTRY.fullmatch(line.strip()):
            yield Entry(change, _text(entry[2], offset), int(entry[1]))
        elif line.strip():
            raise MalformedRecord('an entry is not "[time,date] URL"', offset)
        offset += len(line)


def _text(data: bytes, offset: int) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise MalformedRecord("an address is not UTF-8", offset) from None
