"""The target in a Refresh header or meta tag, read as the HTML standard says."""

import re

_REFRESH = re.compile(r"\s*[\d.]+(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(['\"]?)(.*)", re.IGNORECASE | re.DOTALL)


def refresh_target(value: str) -> str:
    """Gives the address that a refresh leads to, or "" if the page only reloads itself."""
    found = _REFRESH.match(value)
    if found is None:
        return ""
    quote, target = found.groups()
    return (target.partition(quote)[0] if quote else target).strip()
