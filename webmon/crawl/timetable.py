"""When a watch is due: an interval such as 1d, or a cron expression in a time zone."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from webmon.errors import WebmonError
from webmon.store.watches import Subscription

_UNITS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
_PART = re.compile(
    r"(\d{1,6}(?:\.\d+)?) *(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:rs?|ours?)?|d(?:ays?)?|w(?:eeks?)?) *"
)
_NAMED = {"hourly": "1h", "daily": "1d", "weekly": "1w"}


def interval(every: str) -> float | None:
    """Gives an interval in seconds, or None for text that is no interval."""
    text = _NAMED.get(every.lower(), every.lower())
    if not re.fullmatch(f"(?:{_PART.pattern})+", text):
        return None
    return sum(float(number) * _UNITS[unit[0]] for number, unit in _PART.findall(text))


def check(every: str, timezone: str) -> None:
    try:
        zone = ZoneInfo(timezone or "UTC")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise WebmonError(f"{timezone} is not a time zone; give one such as Europe/Paris.") from None
    if 1 <= (interval(every) or 0) <= 520 * _UNITS["w"]:
        return
    try:
        next(CronSim(every, datetime.now(zone)))
    except (CronSimError, StopIteration):
        raise WebmonError(
            f'{every!r} is neither an interval such as 6h or 1d nor a cron expression such as "0 8 * * 1-5".'
        ) from None


def next_due(preferences: Subscription, started: float, now: float) -> float:
    """Gives the time of the run after one that began at `started`. That one stands for all missed slots."""
    seconds = interval(preferences.every)
    if seconds is None:
        return next(
            CronSim(preferences.every, datetime.fromtimestamp(now, ZoneInfo(preferences.timezone or "UTC")))
        ).timestamp()
    # A little early, so that a cron job with the same period finds it due.
    return started + seconds - min(60, seconds / 20)
