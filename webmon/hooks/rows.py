"""Makes a hook's results plain data, and applies the `keep`, `drop` and `unique` of its conf."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from webmon.errors import WebmonError
from webmon.runtime.patterns import compile_pattern

RULE_KEYS = ("keep", "drop", "unique")


def plain_values(
    results: Mapping[str, Any], wanted: Sequence[str], columns: Mapping[str, Sequence[str]]
) -> dict[str, Any]:
    values = {key: results[key] for key in wanted}
    for key, names in columns.items():
        if key in values:
            if isinstance(values[key], str | bytes | Mapping):
                raise TypeError(f"{key} is an array, and must be a list")
            rows = _plain(values[key]) if isinstance(values[key], set) else values[key] or ()
            values[key] = [_row(key, row, names) if names else row for row in rows]
    # Through JSON, so that a value is the same before and after it has been stored.
    text = json.dumps(values, default=_plain, ensure_ascii=False).encode(errors="replace")
    return dict(json.loads(text, parse_constant=str))


def _plain(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _row(array: str, row: Any, names: Sequence[str]) -> dict[str, Any]:
    if isinstance(row, Mapping) and row.keys() <= set(names):
        return {name: row.get(name) for name in names}
    if isinstance(row, list | tuple) and len(row) == len(names):
        return dict(zip(names, row, strict=True))
    raise ValueError(f"a row of {array} must have the columns {', '.join(names)}")


class Rules:
    """Each names a flat field, an array of single values, or `array.column`."""

    def __init__(
        self,
        hook: str,
        conf: Mapping[str, Any],
        flat: Sequence[str],
        columns: Mapping[str, Sequence[str]],
        wanted: Sequence[str],
    ) -> None:
        self._flat = flat
        self._tests: list[tuple[str, Callable[[Any], bool], bool]] = []
        for key in ("keep", "drop"):
            given = conf.get(key) or {}
            if not isinstance(given, Mapping):
                raise WebmonError(f"{key} in the conf of the hook {hook} must be a table of fields and values.")
            self._tests += ((path, _test(f"{key} {path}", value), key == "keep") for path, value in given.items())
        unique = conf.get("unique") or ()
        self._unique = [unique] if isinstance(unique, str) else list(unique)
        known = [*flat, *(f"{array}.{name}".rstrip(".") for array, names in columns.items() for name in names or ("",))]
        for path in [*self._unique, *(path for path, _, _ in self._tests)]:
            if path not in known:
                raise WebmonError(f"The hook {hook} cannot filter by {path}; its fields are {', '.join(known)}.")
            if path in flat and path not in wanted:
                raise WebmonError(f"The hook {hook} filters by {path}, so WEBMON_HOOK_FIELDS must name it.")

    def apply(self, values: dict[str, Any]) -> dict[str, Any] | None:
        """Gives the values less the rows that the rules drop, or None if a rule on a flat field drops them all."""
        values = dict(values)
        for path, test, keeps in self._tests:
            key, _, column = path.partition(".")
            if key in self._flat:
                if test(values[key]) != keeps:
                    return None
            elif key in values:
                values[key] = [row for row in values[key] if test(row[column] if column else row) == keeps]
        for key, _, column in (path.partition(".") for path in self._unique):
            if key in values and key not in self._flat:
                firsts: dict[str, Any] = {}
                for row in values[key]:
                    firsts.setdefault(json.dumps(row[column] if column else row), row)
                values[key] = list(firsts.values())
        return values

    def identities(self, values: Mapping[str, Any]) -> set[str]:
        """The values that must not come twice in a run."""
        return {
            json.dumps([key, values[key]]) for key in self._unique if key in self._flat and values.get(key) is not None
        }


def _test(rule: str, expected: Any) -> Callable[[Any], bool]:
    if isinstance(expected, Mapping):
        if list(expected) != ["pattern"]:
            raise WebmonError(f'{rule} takes a value, a list of values or {{"pattern": "..."}}.')
        pattern = compile_pattern(rule, str(expected["pattern"]))
        return lambda value: value is not None and pattern.is_in(str(value))
    if isinstance(expected, re.Pattern):
        return lambda value: value is not None and expected.search(str(value)) is not None
    spellings = {str(each) for each in (expected if isinstance(expected, list | tuple | set) else [expected])}
    return lambda value: str(value) in spellings
