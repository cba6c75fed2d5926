"""Reads changedetection.io's backup, or the list of watches in it. Each becomes a watch of one page."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from webmon.errors import WebmonError
from webmon.watching.registry import WatchRequest

_SETTINGS = re.compile(r"(^|/)(url-watches|changedetection)\.json$")
_MOST_UNZIPPED = 100_000_000  # bytes
_UNITS = {"weeks": 604_800, "days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
_LEFT_OUT = (
    "body browser_steps conditions extract_text extract_lines_containing trigger_text text_should_not_be_present "
    "check_unique_lines sort_text_alphabetically notification_body webdriver_js_execute_code proxy"
)
_SIMPLE_PATH = re.compile(r"(?:json:\$|jq(?:raw)?:)\.?((?:\w+|\[(?:\d+|\*)?\])(?:\.\w+|\[(?:\d+|\*)?\])*)")

Orders = Iterator[tuple[str, WatchRequest | str]]


def read_backup(file: BinaryIO) -> Orders:
    try:
        with zipfile.ZipFile(file) as archive:
            settings = [each for each in archive.infolist() if _SETTINGS.search(each.filename)]
            own = [each for each in archive.infolist() if each.filename.endswith("/watch.json")]
            if not (settings or own):
                raise WebmonError(
                    "The file is not text, nor a backup of changedetection.io; save a spreadsheet as CSV first."
                )
            if sum(each.file_size for each in settings + own) > _MOST_UNZIPPED:
                raise WebmonError(f"The backup's watches unpack to over {_MOST_UNZIPPED:,} bytes.")
            # Newer backups have a file for each watch, and may still hold the outdated list.
            store = _table(json.loads(archive.read(min(settings, key=lambda each: each.filename)))) if settings else {}
            store |= {"watching": {each.filename: json.loads(archive.read(each)) for each in own}} if own else {}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise WebmonError(f"The zip file cannot be read: {error}.") from None
    return _orders(store)


def read_store(text: str) -> Orders:
    try:
        return _orders(_table(json.loads(text)))
    except (ValueError, RecursionError) as error:
        raise WebmonError(f"The file is not valid JSON: {error}.") from None


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _texts(value: Any) -> list[str]:
    return [
        each.strip()
        for each in (value if isinstance(value, list) else [value])
        if isinstance(each, str) and each.strip()
    ]


def _orders(store: dict[str, Any]) -> Orders:
    settings = _table(store.get("settings"))
    application, seen = _table(settings.get("application")), set()
    for number, watch in enumerate(map(_table, _table(store.get("watching")).values()), 1):
        url, title = str(watch.get("url") or "").strip(), str(watch.get("title") or "")
        where = f"watch {number} ({title or url})"
        if "{{" in url or url.startswith("source:"):
            yield where, "an address with a template or source: is not carried over."
            continue
        left = [name for name in _LEFT_OUT.split() if watch.get(name)]
        left += [f"method {watch['method']}"] if watch.get("method") not in (None, "GET") else []
        arguments = _arguments(watch, application, left) | {"start": url, "scope": "page"}
        arguments["name"] = f"{title or url} ({number})" if url in seen else ""  # one page, watched in several ways
        seen.add(url)
        if left:
            yield where, f"it is watched without {', '.join(left)}, which cannot be carried over."
        targets = _texts(watch.get("notification_urls")) or _texts(application.get("notification_urls"))
        preferences = _preferences(watch, _table(settings.get("requests")))
        yield where, WatchRequest(arguments, () if watch.get("notification_muted") else tuple(targets), preferences)


def _arguments(watch: dict[str, Any], application: dict[str, Any], left: list[str]) -> dict[str, Any]:
    """Adds to `left` what has no match here."""
    select = [re.sub("^xpath1?:", "", each) for each in _texts(watch.get("include_filters") or watch.get("css_filter"))]
    select = [path[1] if (path := _SIMPLE_PATH.fullmatch(each)) else each for each in select]
    if unknown := [each for each in select if re.match("json:|jq:|jqraw:", each)]:
        left.append(f"the filter {unknown[0]}")
    ignore = _texts(watch.get("subtractive_selectors")) + _texts(application.get("global_subtractive_selectors"))
    lines = _texts(watch.get("ignore_text")) + _texts(application.get("global_ignore_text"))
    backend = (
        watch.get("fetch_backend")
        if watch.get("fetch_backend") not in (None, "system")
        else application.get("fetch_backend")
    )
    return {
        "select": [] if unknown or watch.get("processor") == "restock_diff" else select,
        "ignore": [re.sub("^xpath1?:", "", each) for each in ignore],
        "ignore_text": list(map(_whole_line, lines)),
        "headers": [f"{name}: {value}" for name, value in _table(watch.get("headers")).items()],
        "render": backend not in (None, "html_requests"),
    }


def _whole_line(ignored: str) -> str:
    """It leaves out each line that holds the text in any case, or that matches a pattern between slashes."""
    pattern = re.fullmatch("/(.+)/([a-z]*)", ignored)
    flags = "i" if not pattern or not pattern[2] or "i" in pattern[2] else ""
    return f"^.*(?{flags}:{pattern[1] if pattern else re.escape(ignored)}).*$"


def _preferences(watch: dict[str, Any], requests: dict[str, Any]) -> dict[str, Any]:
    own = 0 if watch.get("time_between_check_use_default") else _seconds(watch)
    seconds, preferences = own or _seconds(requests), dict[str, Any]()
    if seconds:
        unit, size = next((each for each in (("d", 86_400), ("h", 3_600)) if not seconds % each[1]), ("m", 60))
        preferences["every"] = f"{max(1, seconds // size)}{unit}"
    if watch.get("paused"):
        preferences["paused"] = True
    if watch.get("processor") == "restock_diff":
        preferences["conditions"] = ["price changes", "availability becomes 'in stock'"]
    elif (watch.get("filter_text_added") is False) != (watch.get("filter_text_removed") is False):
        preferences["conditions"] = ["removed" if watch.get("filter_text_added") is False else "added"]
    return preferences


def _seconds(options: dict[str, Any]) -> int:
    given, seconds = _table(options.get("time_between_check")), 0
    for unit, size in _UNITS.items():
        with suppress(ValueError, OverflowError):  # a unit that is not used is null or empty
            seconds += round(size * float(str(given.get(unit))))
    return seconds
