"""Hands each Scrapy component its own part of every open run, so that none reaches through the run for it."""

from collections import defaultdict
from typing import Any
from weakref import WeakKeyDictionary

from scrapy.crawler import Crawler

_PARTS: WeakKeyDictionary[Crawler, defaultdict[str, dict[int, Any]]] = WeakKeyDictionary()


def parts_named(crawler: Crawler, name: str) -> dict[int, Any]:
    """Gives that part of each open run, by the run's id. The dict is kept up to date."""
    return _PARTS.setdefault(crawler, defaultdict(dict))[name]


def hand_out(crawler: Crawler, run_id: int, **parts: object) -> None:
    by_name = _PARTS.setdefault(crawler, defaultdict(dict))
    for name, part in parts.items():
        if part is not None:
            by_name[name][run_id] = part


def take_back(crawler: Crawler, run_id: int) -> None:
    for by_run in _PARTS.get(crawler, {}).values():
        by_run.pop(run_id, None)
