"""Lays a value's history out as a chart of steps. Places are percentages, so that its text keeps its size on a phone."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

from webmon.report.rows import shortened
from webmon.store.history.readings import ValueChange

_TOP, _BOTTOM, _LEFT, _RIGHT = 14, 82, 1.5, 98.5
_MOST_LEVELS = 4  # texts that have a line of their own
_MOST_DOTS = 60


@dataclass(frozen=True)
class Chart:
    levels: list[tuple[float, str]]  # the height and label of each guide line
    lines: list[tuple[float, float, float, float]]
    dots: list[tuple[float, float, ValueChange]]
    first: str
    last: str


def chart_of(changes: list[ValueChange], until: float) -> Chart:
    """Takes one value's changes, the oldest first. Its last reading holds `until` the last check."""
    start, end = changes[0].at, max(until, changes[-1].at)
    numbers = [each.reading for each in changes if each.reading.number is not None]
    has_numbers = any(each.unit for each in numbers) or 2 * len(numbers) >= len(changes)
    heights, levels = _of_numbers(changes) if has_numbers else _of_texts(changes)
    lefts = [round(_LEFT + (_RIGHT - _LEFT) * (each.at - start) / (end - start or 1), 2) for each in changes]
    points = [*zip(lefts, heights, strict=True), (_RIGHT, heights[-1])]
    lines = [(x, y, x2, y) for (x, y), (x2, _) in pairwise(points) if y is not None]
    lines += [(x2, y, x2, y2) for (_, y), (x2, y2) in pairwise(points) if y is not None and y2 is not None]
    dots = [(x, y, change) for (x, y), change in zip(points, changes, strict=False) if y is not None]
    form = "%Y-%m-%d" if end - start > 3 * 86_400 else "%Y-%m-%d %H:%M"
    first, last = (datetime.fromtimestamp(at, UTC).strftime(form) for at in (start, end))
    return Chart(levels, lines, dots if len(dots) <= _MOST_DOTS else dots[-1:], first, last)


def _height(share: float) -> float:
    return round(_BOTTOM - (_BOTTOM - _TOP) * share, 2)


def _of_numbers(changes: list[ValueChange]) -> tuple[Sequence[float | None], list[tuple[float, str]]]:
    """A reading with no number, such as "Sold out", leaves a gap."""
    texts = {each.reading.number: each.reading.text for each in changes if each.reading.number is not None}
    low, high = min(texts), max(texts)
    heights = {number: _height((number - low) / (high - low) if high > low else 0.5) for number in texts}
    levels = [(heights[number], shortened(texts[number], 40)) for number in dict.fromkeys((low, high))]
    return [None if each.reading.number is None else heights[each.reading.number] for each in changes], levels


def _of_texts(changes: list[ValueChange]) -> tuple[list[float], list[tuple[float, str]]]:
    latest = list(dict.fromkeys(each.reading.text for each in reversed(changes)))
    named = sorted(latest if len(latest) <= _MOST_LEVELS else latest[: _MOST_LEVELS - 1])
    labels = named + ["other"] * (len(named) < len(latest))
    shares = [1 - at / (len(labels) - 1) if labels[1:] else 0.5 for at in range(len(labels))]
    heights = [
        _height(shares[named.index(each.reading.text) if each.reading.text in named else -1]) for each in changes
    ]
    return heights, [(_height(share), shortened(label, 40)) for share, label in zip(shares, labels, strict=True)]
