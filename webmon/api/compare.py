"""Reads the old one of two sites, and makes it the baseline against which the new one is checked."""

from contextlib import closing
from pathlib import Path
from typing import Any

from webmon.api.check import check
from webmon.config import Config
from webmon.content.rehosting import Rehosting
from webmon.crawl.arguments import Arguments, parse_address
from webmon.errors import Unreachable, WebmonError
from webmon.store.database import Database
from webmon.store.maintenance.rehosting import rehost


def prepare_comparison(
    old_url: str, new_url: str, arguments: dict[str, Any], settings: dict[str, Any], folder: Path
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Gives the settings and arguments for the new site's run. Both stores are made in `folder`."""
    starts = [Arguments.parse({**arguments, "start": url, "login": ""}).start for url in (old_url, new_url)]
    if starts[0] == starts[1]:
        raise WebmonError("The two addresses are the same; to see what changes on one site, use: webmon check")
    rehosting, old, new = Rehosting(*starts), {**arguments, "start": old_url}, {**arguments, "start": new_url}
    if login := arguments.get("login"):  # it may be given on either site
        login = parse_address(login, "login")
        old["login"], new["login"] = Rehosting(*starts[::-1]).address(login), rehosting.address(login)
    settings = settings | Config.load(settings).as_settings() | {"WEBMON_DATABASE_URL": ""}
    report = check(**old, settings=settings | {"WEBMON_HOME": folder / "old"})
    if report.outcome != "finished":
        raise Unreachable(f"{starts[0]} cannot be compared. {report.notes[0]}")
    with closing(Database(folder / "old")) as source, closing(Database(folder / "new")) as target:
        rehost(source, target, rehosting)
    own = {
        "COMPARED_SITES": starts,
        "DOWNLOADER_MIDDLEWARES": {"webmon.middlewares.rehosting.RehostingMiddleware": 145},
    }
    return settings | own | {"WEBMON_HOME": folder / "new"}, new
