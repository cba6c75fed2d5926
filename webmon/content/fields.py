"""A hook's results, or an item's fields, as lines of content: "product.price: 8"."""

import json
from collections.abc import Mapping
from typing import Any


def field_lines(values_by_hook: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """The hooks' order is not content."""
    return [line for hook, values in sorted(values_by_hook.items()) for line in value_lines(values, f"{hook}.")]


def value_lines(values: Mapping[str, Any], prefix: str = "") -> list[str]:
    """One line for a single value, and one for each row of a list."""
    return [
        " ".join(f"{prefix}{key}: {_spelled(row)}".split())
        for key, value in sorted(values.items())
        for row in (value if isinstance(value, list) else [value])
    ]


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_spelled(each)}" for name, each in value.items())
    if value is None:
        return "(none)"
    return value if isinstance(value, str) and value.strip() else json.dumps(value, ensure_ascii=False)
