"""Writes the words for dates and ages that webmon ships, from the CLDR data in Babel. That takes too long for a run."""

import json
import pickle
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from babel import localedata

from webmon.noise.vocabulary import FILE, SECONDS, plain
from webmon.runtime.packing import zstd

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
_AGO = {"pt": ("", "atrás"), "es": ("", "atrás"), "ar": ("منذ", "")}
_ENGLISH_UNITS = {"secs": "second", "mins": "minute", "hrs": "hour", "wks": "week", "mos": "month", "yrs": "year"}
_ENGLISH_UNITS |= {f"{unit}(s)": unit for unit in SECONDS}
_VARIANTS = ("zh_Hant", "pt_PT", "sr_Latn", "en_GB", "en_AU", "es_MX", "fr_CA", "de_AT")


def gather() -> dict[str, Any]:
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


if __name__ == "__main__":
    text = json.dumps(gather(), ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    Path(__file__).parents[1].joinpath("webmon", "noise", FILE).write_bytes(zstd.compress(text.encode(), 19))
