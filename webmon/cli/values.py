"""`webmon values`"""

import json
import sys
from typing import Annotated, Literal

import typer

from webmon.cli.options import Settings, find_site, load_config, open_database
from webmon.report import styled


def values(
    site: Annotated[str, typer.Argument(metavar="SITE", help="A start URL or a name.")],
    format: Annotated[Literal["text", "csv", "json"], typer.Option(help="How to print them.")] = "text",
    name: Annotated[str | None, typer.Option("--value", metavar="NAME", help="Only this value.")] = None,
    url: Annotated[str | None, typer.Option("--page", metavar="URL", help="Only this page.")] = None,
    settings: Settings = None,
) -> None:
    """Print a site's values: the first reading of each on a page, and each change."""
    from webmon.crawl.arguments import parse_address
    from webmon.report.value_tables import as_csv, as_text, value_as_json
    from webmon.store.history.queries import History
    from webmon.store.history.readings import Readings

    database = open_database(load_config(settings))
    site_id, page = find_site(History(database), site).id, parse_address(url, "The page") if url else None
    changes = list(Readings(database).history(site_id, url=page, name=name))
    if format == "csv":
        sys.stdout.buffer.write(as_csv(changes).encode())
    elif format == "json":
        print(json.dumps(list(map(value_as_json, changes)), indent=2))
    elif changes:
        styled.show(as_text(changes), sys.stdout)
    else:
        print("No such value has been read. Name one with --value NAME=SELECTOR; the next check fills its history in.")
