"""What several subcommands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from webmon.config import Config
from webmon.errors import WebmonError

if TYPE_CHECKING:
    from webmon.store.database import Database
    from webmon.store.history import History
    from webmon.store.rows import Site

Settings = Annotated[list[str] | None, typer.Option("--set", "-s", metavar="NAME=VALUE", help="Give a setting.")]


def parse_settings(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise WebmonError(f"-s takes NAME=VALUE, not {pair!r}.")
    return dict(pair.split("=", 1) for pair in pairs or ())


def open_database(home: Path) -> "Database":
    from webmon.store.database import Database

    if not (home / "webmon.db").exists():
        raise WebmonError(f"Nothing is stored in {home} yet; start with: webmon check URL")
    return Database(home)


def open_history(pairs: list[str] | None) -> "History":
    from webmon.store.history import History

    return History(open_database(Config.load(parse_settings(pairs)).home))


def find_site(history: "History", typed: str) -> "Site":
    """By its name, or else by its start."""
    from webmon.run.arguments import parse_address

    sites = history.sites()
    found = [site for site in sites if site.name == typed]
    if not found and " " not in typed.strip():
        start = parse_address(typed, "The site")
        starts = [start] if "://" in typed else [start, start.replace("https", "http", 1)]
        found = sorted((site for site in sites if site.start in starts), key=lambda site: site.name)
    if not found:
        raise WebmonError(f"No site with the name or start {typed} has been checked.")
    if len(found) > 1 and found[0].name:
        raise WebmonError(f"Several sites start at {typed}; name one of: {', '.join(site.name for site in found)}.")
    return found[0]
