"""A value is a thing that is followed on every page that has it, such as a price. A reading is what it was at one time."""

import json
import math
import re
from hashlib import sha256
from typing import Any, NamedTuple

from webmon.content.values.numbers import CURRENCY_SIGNS, has_currency, read_number

PRICE, AVAILABILITY = "price", "availability"
OF_A_PRODUCT = (PRICE, AVAILABILITY)
_WORD = re.compile(r"[^\W\d]{2,}")
_LONGEST = 500  # characters


class Reading(NamedTuple):
    text: str
    number: float | None = None
    unit: str = ""

    def as_json(self) -> dict[str, Any]:
        return {"text": self.text, "number": plain_number(self.number), "unit": self.unit or None}


def plain_number(number: float | None) -> int | float | None:
    """3.0 is 3."""
    return int(number) if number is not None and number.is_integer() and abs(number) < 2**53 else number


def reading_of_text(text: str, language: str = "", name: str = "") -> Reading | None:
    text = " ".join(text.replace("\0", "").encode(errors="replace").decode().split())
    if len(text) > _LONGEST:  # its end is not shown, and must still count
        text = f"{text[:_LONGEST]}… ({sha256(text.encode()).hexdigest()[:8]})"
    number, unit = read_number(text, language)
    if PRICE in name.lower() and not has_currency(text) and len(_WORD.findall(text)) > 2:  # such as "Back in 2 weeks"
        number, unit = None, ""
    return Reading(text, number if number is not None and math.isfinite(number) else None, unit) if text else None


def reading_of_data(value: Any) -> Reading | None:
    """For what JSON holds, or a hook gives."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if value is None or value == []:
        return None
    if isinstance(value, str):
        return reading_of_text(value)
    reading = reading_of_text(json.dumps(value, ensure_ascii=False, sort_keys=True))
    is_a_number = type(value) in (int, float) and abs(value) < 1e300
    return reading and Reading(reading.text, float(value) if is_a_number else None)


def how_it_changed(name: str, before: Reading | None, now: Reading) -> str:
    if before is None or before.text == now.text:
        return f"{name} is {_shown(now)}"
    if before.number is None or now.number is None or before.number == now.number or not is_comparable(before, now):
        return f"{name} is now {_shown(now)} (was {_shown(before)})"
    return f"{name} {'fell' if now.number < before.number else 'rose'} from {_shown(before)} to {_shown(now)}"


def is_comparable(before: Reading, now: Reading) -> bool:
    """A shop may switch to another currency, or only spell it otherwise."""
    short, long = sorted(
        (CURRENCY_SIGNS.get(each.unit, each.unit).removesuffix("s") for each in (before, now)), key=len
    )
    return short in (long, "") or (short == "$" and long == "US$")


def _shown(reading: Reading) -> str:
    text = reading.text if len(reading.text) <= 60 else f"{reading.text[:59]}…"
    return text if reading.number is not None and text.count(" ") < 3 and "(" not in text else f"“{text}”"
