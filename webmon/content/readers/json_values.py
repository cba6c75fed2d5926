"""Reads JSON by value: one line for each, with its path."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from webmon.content.document import Capture, Document, Unreadable
from webmon.content.filters import Filters
from webmon.content.kinds import is_vague
from webmon.content.values.reading import reading_of_data

_DEEPEST = 100
_MOST_TEXT = 60_000_000  # characters; a long key stands in every line below it
_IDENTIFYING = ("id", "sku", "key", "code", "slug", "name", "title")
_PLAIN_KEY = re.compile(r"[^\s.\[\]\"]+")
_spelled = json.JSONEncoder(ensure_ascii=False).encode


def accepts(capture: Capture) -> bool:
    kind = capture.media_type
    return kind.endswith(("/json", "+json")) or (is_vague(kind) and capture.url.endswith(".json"))


def read(capture: Capture, filters: Filters) -> Document:
    try:
        value = json.loads(capture.decoded()[1], parse_float=_number, strict=False)
    except RecursionError:
        raise Unreadable(f"the JSON is nested over {_DEEPEST} deep") from None
    except ValueError as error:
        raise Unreadable(f"the JSON is damaged: {error}") from None
    roots = [(source, found) for source in filters.select if (found := _search(source, value)) is not None]
    lines, size = [], 0
    for path, root in roots if filters.select else [("", value)]:
        for line in _lines(path, root, 0):
            lines.append(" ".join(line.encode(errors="replace").decode().split()))
            if (size := size + len(line)) > _MOST_TEXT:
                raise Unreadable(f"the JSON comes to over {_MOST_TEXT:,} characters with its paths")
    readings = {name: reading_of_data(_search(each.source, value)) for name, each in filters.named_values.items()}
    values = {name: reading for name, reading in readings.items() if reading}
    selected = bool(roots) if filters.select and any(each.is_jmespath for each in filters.selectors) else None
    return Document(filters.without_ignored_text(lines), selected=selected, values=values, named=frozenset(values))


def _number(text: str) -> int | float:
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number  # 3.0 is 3


def _search(source: str, value: Any) -> Any:
    with suppress(JMESPathError, TypeError, RecursionError):
        return jmespath.search(source, value)
    return None


def _lines(path: str, value: Any, depth: int) -> Iterator[str]:
    if depth > _DEEPEST:
        raise Unreadable(f"the JSON is nested over {_DEEPEST} deep")
    if isinstance(value, dict) and value:
        for key in sorted(value):
            step = key if _PLAIN_KEY.fullmatch(key) else _spelled(key)
            yield from _lines(f"{path}.{step}" if path else step, value[key], depth + 1)
    elif isinstance(value, list) and value:
        for label, each in zip(_labels(value), value, strict=True):
            yield from _lines(f"{path}[{label}]", each, depth + 1)
    else:
        yield f"{path or '$'}: {_spelled(value)}"


def _labels(rows: list[Any]) -> list[str]:
    """Labels each row by its own key where it has one, so that a row put in front does not renumber the rest."""
    if not any(isinstance(row, dict | list) for row in rows):
        return [""] * len(rows)
    for key in _IDENTIFYING:
        if all(isinstance(row, dict) and isinstance(row.get(key), str | int) for row in rows):
            return [f"{key}={str(row[key])[:80]}" for row in rows]
    return [str(number) for number in range(len(rows))]
