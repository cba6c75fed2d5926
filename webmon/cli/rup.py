"""`webmon rup ...`"""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote, urlencode

import typer

from webmon.cli.options import Settings, complain, load_config, open_database, parse_settings, several
from webmon.cli.service import finish
from webmon.errors import WebmonError
from webmon.report.styled import show

if TYPE_CHECKING:
    from webmon.store.database import Database

app = typer.Typer(no_args_is_help=True, help="Push a site's changes to engines, or receive them.")

EngineUrl = Annotated[str, typer.Argument(metavar="ENGINE_URL")]
SiteUrl = Annotated[str, typer.Argument(metavar="SITE_URL")]


def _database(settings: list[str] | None) -> "Database":
    return open_database(load_config(settings), create=True)


def _bare(engine: str) -> str:
    from webmon.content.urls import without_login

    return without_login(engine.strip().removeprefix("rup+"))


@app.command()
def register(
    engine: EngineUrl,
    only: Annotated[list[str] | None, several("REGEX", "Tell it only of addresses that match.")] = None,
    token: Annotated[str | None, typer.Option(help="What the receiver gave this site.")] = None,
    indexnow_key: Annotated[str | None, typer.Option(metavar="KEY", help="The engine is an IndexNow one.")] = None,
    key_location: Annotated[str | None, typer.Option(metavar="URL", help="Of the key's file, if not /KEY.txt.")] = None,
    settings: Settings = None,
) -> None:
    """Add an engine, or change one."""
    from webmon.content.urls import WEB_SCHEMES
    from webmon.notify.targets import checked_target, shown
    from webmon.runtime.patterns import compile_pattern
    from webmon.store.people.engines import Engines

    url = engine.strip().removeprefix("rup+")
    if not url.startswith(WEB_SCHEMES):
        raise WebmonError("ENGINE_URL must be an http or https address.")
    if indexnow_key is not None or key_location:
        target = f"indexnow+{url}?{urlencode({'key': indexnow_key or ''} | ({'keyLocation': key_location} if key_location else {}))}"
    else:
        target = "rup+" + (_bare(url).replace("://", f"://{quote(token, '')}@", 1) if token else url)
    for pattern in only or ():
        compile_pattern("only", pattern)
    target = checked_target(target)
    Engines(_database(settings)).register(_bare(url), target, only or [])
    print(f"Registered {shown(_bare(url))}.")


@app.command()
def unregister(engine: EngineUrl, settings: Settings = None) -> None:
    """Remove an engine, and what waits for it."""
    from webmon.notify.targets import shown
    from webmon.store.people.engines import Engines

    store = Engines(_database(settings))
    found = [each for each in store.all() if _bare(engine) in (each.url, shown(each.url))]
    if len(found) != 1:
        raise WebmonError("No one engine has that URL; see: webmon rup engines")
    store.unregister(found[0])
    print(f"Unregistered {shown(found[0].url)}.")


@app.command()
def engines(settings: Settings = None) -> None:
    """List the engines, and what each has not acknowledged."""
    from webmon.notify.targets import shown
    from webmon.store.people.engines import Engines
    from webmon.store.people.outbox import Outbox
    from webmon.store.rows import Delivered

    database = _database(settings)
    unsent = Outbox(database).listed(Delivered.WAITING, Delivered.FAILED)
    for engine in Engines(database).all():
        waiting = [each for each in unsent if each.target == engine.target]
        count = sum(len(each.payload.get("entries", ())) for each in waiting)
        terms = [
            engine.target.partition("+")[0],
            f"{count:,} unacknowledged",
            *(f"only {each}" for each in engine.only),
        ]
        print(f"{shown(engine.url)}  {', '.join(terms)}")


@app.command()
def send(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A document root, or a sub-tree of one.")],
    base_url: Annotated[str, typer.Option(metavar="URL", help="Where DIR is served.")],
    include: Annotated[list[str] | None, several("GLOB", "Also announce files with such names.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Announce every file, changed or not.")] = False,
    allow_empty: Annotated[bool, typer.Option("--allow-empty", help="Every file really was deleted.")] = False,
    list_skipped: Annotated[bool, typer.Option("--skipped", help="List what is not announced, and why.")] = False,
    settings: Settings = None,
) -> None:
    """Scan DIR, and send each engine what it has not acknowledged."""
    from webmon.notify.worker import DeliveryWorker
    from webmon.rup import sender
    from webmon.store.people.engines import Engines

    config, base = load_config(settings), sender.base_url(base_url, "--base-url")
    database = open_database(config, create=True)
    counts, skipped = sender.announce(
        database, folder, base, (*config.rup_include, *(include or ())), everything, allow_empty
    )
    targets = [engine.target for engine in Engines(database).all()]
    print(
        f"{counts['new']:,} new, {counts['changed']:,} changed, {counts['gone']:,} deleted."
        + (f" Skipped {len(skipped):,}{'' if list_skipped else '; --skipped lists them'}." if skipped else "")
        + (" No engine is registered." if not targets else "")
    )
    show(
        ([(f"  {path}", ""), (f"  ({why})", "dim")] for path, why in sorted(skipped.items()) if list_skipped),
        sys.stdout,
    )
    worker = DeliveryWorker(database, config, complain)
    worker.deliver(due_only=False, only=targets)
    finish(worker)


@app.command()
def receive(
    port: Annotated[int, typer.Argument(metavar="PORT", min=0, max=65_535)],
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    settings: Settings = None,
) -> None:
    """Take records at /rup, and check the watched pages that they name."""
    from webmon.web.server import serve_receiver

    serve_receiver(load_config(settings), parse_settings(settings), host, port, complain)


@app.command()
def allow(site: SiteUrl, settings: Settings = None) -> None:
    """Print a new token with which a site can send its own records."""
    from webmon.rup.sender import base_url
    from webmon.store.watches.hints import Senders

    base = base_url(site, "SITE_URL")
    print(Senders(_database(settings)).allow(base))


@app.command()
def revoke(site: SiteUrl, settings: Settings = None) -> None:
    """Withdraw a site's token."""
    from webmon.rup.sender import base_url
    from webmon.store.watches.hints import Senders

    if not Senders(_database(settings)).revoke(base_url(site, "SITE_URL")):
        raise WebmonError(f"{site} has no token.")
    print("Revoked.")


@app.command()
def read(files: Annotated[list[Path], typer.Argument(metavar="FILE...", allow_dash=True)]) -> None:
    """Print records as JSON Lines, one for each record."""
    from webmon.report import rupinfo

    failed = False
    for file in files:
        try:
            for record in rupinfo.read(sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()):
                entries = [{"change": each.change, "url": each.url, "time": each.at} for each in record.entries]
                print(json.dumps({"site": record.site, "entries": entries}))
        except (OSError, rupinfo.MalformedRecord) as error:
            failed = True
            complain(f"{file}: {getattr(error, 'strerror', None) or error}")
    raise typer.Exit(2 * failed)
