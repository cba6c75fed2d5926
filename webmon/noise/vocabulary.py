"""The words for dates and ages in every language, from Unicode's CLDR. tools/gather_vocabulary.py writes their file."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

from webmon.diff.words import prose
from webmon.runtime.packing import unpack

SECONDS = {
    "second": 1,
    "minute": 60,
    "hour": 3_600,
    "day": 86_400,
    "week": 604_800,
    "month": 2_629_800,
    "year": 31_557_600,
}
SPELLED = dict(zip("two three four five six seven eight nine ten eleven twelve".split(), range(2, 13), strict=True))
FILE = "vocabulary.json.zst"


@dataclass(frozen=True)
class Vocabulary:
    """Every key is in `plain` form."""

    months: dict[str, list[int]]
    weekdays: dict[str, list[int]]  # Monday is 0
    halves: dict[str, list[int]]  # the hour at which the half of the day starts: 0 or 12
    # What follows a number, then what precedes it: [language, the unit in seconds, whether it says "ago"].
    spans: dict[str, dict[str, list[tuple[str, int, bool]]]]
    phrases: dict[str, list[tuple[str, int, int]]]  # ages with no number: [language, unit, count]

    @cached_property
    def words(self) -> frozenset[str]:
        """The words that can differ between two dates or ages; of unspaced scripts, each character."""
        return frozenset(
            prose(" ".join([*self.months, *self.weekdays, *self.halves, *self.spans, *self.phrases, *SPELLED]))
        )


def plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").replace("\u200f", "").split()).rstrip(".")


@cache
def load_vocabulary() -> Vocabulary:
    return Vocabulary(**json.loads(unpack(files("webmon.noise").joinpath(FILE).read_bytes())))
