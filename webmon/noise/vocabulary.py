"""The words for dates and ages in every language, from the CLDR data that Babel ships."""

import json
import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from webmon.diff.words import prose

SECONDS = {
    "second": 1,
    "minute": 60,
    "hour": 3_600,
    "day": 86_400,
    "week": 604_800,
    "month": 2_629_800,
    "year": 31_557_600,
}
# Everyday wordings that CLDR has no entry for.
_JUST_NOW = {
    "en": "just now, moments ago, a moment ago, a few seconds ago, less than a minute ago",
    "de": "gerade eben, soeben, vor ein paar sekunden",
    "fr": "à l'instant, il y a quelques secondes",
    "es": "hace un momento, hace unos segundos",
    "ru": "только что",
    "zh": "刚刚, 剛剛",
    "ja": "たった今",
    "ko": "방금, 방금 전",
}
SPELLED = dict(zip("two three four five six seven eight nine ten eleven twelve".split(), range(2, 13), strict=True))
_AGO = {"pt": ("", "atrás"), "es": ("", "atrás"), "ar": ("منذ", "")}
_ENGLISH_UNITS = {"secs": "second", "mins": "minute", "hrs": "hour", "wks": "week", "mos": "month", "yrs": "year"}
_ENGLISH_UNITS |= {f"{unit}(s)": unit for unit in SECONDS}
_VARIANTS = ("zh_Hant", "pt_PT", "sr_Latn", "en_GB", "en_AU", "es_MX", "fr_CA", "de_AT")
_LAYOUT = 1  # of the cached file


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
def load_vocabulary(cache_folder: Path | None) -> Vocabulary:
    """Gathering the words takes seconds, so they are kept in a file."""
    if cache_folder is None:
        return Vocabulary(**_gather())
    file = cache_folder / f"cldr-{version('babel')}-{_LAYOUT}.json"
    with suppress(OSError, ValueError):
        return Vocabulary(**json.loads(file.read_bytes()))
    gathered = _gather()
    with suppress(OSError):
        cache_folder.mkdir(exist_ok=True)
        draft = file.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(gathered))
        draft.replace(file)
    return Vocabulary(**gathered)


def _gather() -> dict[str, Any]:
    import pickle

    from babel import localedata

    names: dict[str, dict[str, set[int]]] = {kind: defaultdict(set) for kind in ("months", "weekdays", "halves")}
    spans: dict[str, dict[str, set[tuple[str, int, bool]]]] = defaultdict(lambda: defaultdict(set))
    phrases: dict[str, set[tuple[str, int, int]]] = defaultdict(set)
    languages = [name for name in localedata.locale_identifiers() if "_" not in name]
    for locale in [*languages, *_VARIANTS]:
        # Each locale's own entries only: Babel's loader would also keep all of them, merged, in memory.
        data = pickle.loads(Path(localedata.resolve_locale_filename(locale)).read_bytes())
        language = locale.partition("_")[0]
        for kind, key in (("months", "months"), ("weekdays", "days"), ("halves", "day_periods")):
            for path, name in _leaves(data.get(key)):
                number = {"am": 0, "pm": 12}.get(path[-1]) if kind == "halves" else path[-1]
                if number is not None and "narrow" not in path and not name[0].isdigit():
                    names[kind][plain(name)].add(number)
        for unit, seconds in SECONDS.items():
            fields = [data["date_fields"].get(unit + width) for width in ("", "-short", "-narrow")]
            ages = [leaf for field in fields for leaf in _leaves(field) if "future" not in leaf[0]]
            lengths = [leaf for leaf in _leaves(data["unit_patterns"].get(f"duration-{unit}")) if "per" not in leaf[0]]
            for path, pattern in ages + lengths:
                before, hole, after = pattern.partition("{0}")
                if hole and re.search(r"\w", before + after):
                    before, after = plain(before), plain(after)
                    spans[after][before].add((language, seconds, "past" in path))
                    if "past" in path and " " in after:  # "för 2 dagar sedan" without "för"; "час назад"
                        spans[after][""].add((language, seconds, True))
                        if path[-1] == "one" and not before:
                            phrases[after].add((language, seconds, 1))
                    elif "past" not in path and language in _AGO:
                        spans[plain(f"{after} {_AGO[language][1]}")][_AGO[language][0] or before].add(
                            (language, seconds, True)
                        )
                elif "relative" in path and path[-1] <= 0 and unit in ("second", "day", "week", "month", "year"):
                    phrases[plain(pattern)].add((language, max(seconds, 60), -path[-1]))
                elif "past" in path and path[-1] in ("one", "two"):
                    phrases[plain(pattern)].add((language, seconds, 1 if path[-1] == "one" else 2))
    for language, wordings in _JUST_NOW.items():
        for phrase in wordings.split(", "):
            phrases[phrase].add((language, SECONDS["minute"], 0))
    for word, unit in _ENGLISH_UNITS.items():
        spans[word][""].add(("en", SECONDS[unit], False))
        spans[f"{word} ago"][""].add(("en", SECONDS[unit], True))
    return {
        **{kind: {name: sorted(numbers) for name, numbers in found.items()} for kind, found in names.items()},
        "spans": {after: {before: sorted(each) for before, each in found.items()} for after, found in spans.items()},
        "phrases": {phrase: sorted(each) for phrase, each in phrases.items()},
    }


def _leaves(node: Any, path: tuple[Any, ...] = ()) -> list[tuple[tuple[Any, ...], str]]:
    if isinstance(node, str):
        return [(path, node)] if node else []
    if isinstance(node, dict):
        return [leaf for key, child in node.items() for leaf in _leaves(child, (*path, key))]
    if isinstance(node, tuple):  # an alias, with this locale's own entries beside it
        return [leaf for child in node for leaf in _leaves(child, path)]
    return []
