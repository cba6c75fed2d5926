"""The spider's arguments, checked before anything is opened."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from webmon.config import suggestion
from webmon.content.filters import Filters, compile_pattern
from webmon.content.urls import normalise
from webmon.errors import WebmonError

SCOPES = ("site", "domain", "path", "page")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)


@dataclass(frozen=True)
class Arguments:
    start: str
    name: str = ""
    scope: str = "site"
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    filters: Filters = field(default_factory=Filters)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Arguments":
        filter_names = [each.name for each in fields(Filters)]
        known = ["start", "name", "scope", "allow", "deny", *filter_names]
        for name in given:
            if name not in known:
                hint = suggestion(name, known) or f"; the arguments are {', '.join(known)}"
                hint = "; set the depth with -s DEPTH_LIMIT=N" if "depth" in name.lower() else hint
                raise WebmonError(f"{name} is not an argument{hint}.")
        scope = given.get("scope") or "site"
        if scope not in SCOPES:
            raise WebmonError(f"scope must be one of {', '.join(SCOPES)}, not {scope!r}.")
        patterns = {name: _several(given.get(name)) for name in ("allow", "deny")}
        for name, sources in patterns.items():
            for source in sources:
                compile_pattern(name, source)
        return cls(
            start=parse_address(given.get("start") or "", "start"),
            name=(given.get("name") or "").strip(),
            scope=scope,
            filters=Filters(*(_several(given.get(name)) for name in filter_names)),
            **patterns,
        )

    def as_given(self) -> dict[str, Any]:
        """What `parse` takes."""
        flat = asdict(self)
        return {**flat.pop("filters"), **flat}


def _several(value: str | list[str] | tuple[str, ...] | None) -> tuple[str, ...]:
    """`-a` cannot be repeated, so it takes one value on each line."""
    values = value.splitlines() if isinstance(value, str) else value or ()
    return tuple(each for each in values if each.strip())


def parse_address(typed: str, what: str) -> str:
    typed = typed.strip()
    if not typed:
        raise WebmonError(f"{what} is missing: give the address of a page, such as https://example.org/.")
    spelled = typed if _SCHEME.match(typed) else "https:" + typed if typed.startswith("//") else "https://" + typed
    if re.match(r"\w+://[^/?#]*@", spelled):
        raise WebmonError(f"{what} must not hold a user name or password.")
    address = normalise(spelled) if re.match(r"https?://[^/\\]", spelled, re.IGNORECASE) else None
    if address is None:
        raise WebmonError(f"{what} must be an http or https address, not {typed!r}.")
    return address


def spellings(typed: str, what: str) -> list[str]:
    """For looking up what is stored: with no scheme typed, either will do."""
    address = parse_address(typed, what)
    return [address] if "://" in typed else [address, address.replace("https", "http", 1)]
