"""Text that stays text in a spreadsheet."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")


def defused(text: str) -> str:
    return "'" + text if text.lstrip(" '").startswith(_FORMULA_STARTS) else text


def restored(text: str) -> str:
    return text[1:] if text.startswith("'") and defused(text[1:]) == text else text
