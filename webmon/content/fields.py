"""A hook's results as lines of content: "product.price: 8"."""

import json
from collections.abc import Mapping
from typing import Any


def field_lines(values_by_hook: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """One for a single value, and one for each row of an array. The hooks' order is not content."""
    return [
        " ".join(f"{hook}.{key}: {_spelled(row)}".split())
        for hook, values in sorted(values_by_hook.items())
        for key, value in sorted(values.items())
        for row in (value if isinstance(value, list) else [value])
    ]


def stored_values(results: Mapping[str, Any] | None) -> dict[str, dict[str, Any]]:
    return {hook: entry["values"] for hook, entry in (results or {}).get("hooks", {}).items()}


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_spelled(each)}" for name, each in value.items())
    if value is None:
        return "(none)"
    return value if isinstance(value, str) and value.strip() else json.dumps(value, ensure_ascii=False)
