from typing import Annotated, Any

import typer

from webmon.cli.options import Settings, parse_settings
from webmon.errors import WebmonError


def _several(metavar: str, help: str) -> object:
    return typer.Option(metavar=metavar, help=help + " May be repeated.")


def check(
    url: Annotated[str, typer.Argument(metavar="URL", help="The page to start from.")],
    depth: Annotated[
        int | None, typer.Option(min=0, help="Links to follow from the start; 0 is no limit. [default: 2]")
    ] = None,
    scope: Annotated[str, typer.Option(metavar="site|domain|path|page", help="How far from the start to go.")] = "site",
    allow: Annotated[list[str] | None, _several("REGEX", "Follow only addresses that match.")] = None,
    deny: Annotated[list[str] | None, _several("REGEX", "Follow no address that matches.")] = None,
    select: Annotated[list[str] | None, _several("CSS|XPATH", "Compare only this.")] = None,
    ignore: Annotated[list[str] | None, _several("CSS|XPATH", "Compare all but this.")] = None,
    ignore_text: Annotated[list[str] | None, _several("REGEX", "Leave out text that matches.")] = None,
    name: Annotated[str, typer.Option(help="Keep a separate history under this name.")] = "",
    concurrency: Annotated[
        int | None, typer.Option(min=1, help="Most requests at once to one host. [default: 8]")
    ] = None,
    output: Annotated[
        list[str] | None,
        typer.Option("--output", "-O", metavar="FILE", help="Write a feed: .json, .jsonl, .csv or .rupinfo."),
    ] = None,
    settings: Settings = None,
) -> None:
    """Crawl a site and say what is new, changed or gone."""
    from webmon.launch import launch, new_process

    given: dict[str, Any] = {**parse_settings(settings), "SUMMARY": "stdout"}
    if depth is not None:
        given["DEPTH_LIMIT"] = depth
    if concurrency is not None:
        given = {"CONCURRENT_REQUESTS": 4 * concurrency, **given, "CONCURRENT_REQUESTS_PER_DOMAIN": concurrency}
    if output:
        given["FEEDS"] = _feeds(output)
        given["SUMMARY"] = "stderr" if "stdout:" in given["FEEDS"] else "stdout"
    patterns = {"allow": allow, "deny": deny, "select": select, "ignore": ignore, "ignore_text": ignore_text}
    raise typer.Exit(launch(new_process(given), {"start": url, "scope": scope, "name": name, **patterns}))


def _feeds(files: list[str]) -> dict[str, Any]:
    from scrapy.exceptions import UsageError
    from scrapy.settings import Settings as ScrapySettings
    from scrapy.utils.conf import feed_process_params_from_cli

    from webmon.settings import FEED_EXPORTERS

    try:
        return feed_process_params_from_cli(
            ScrapySettings({"FEED_EXPORTERS": FEED_EXPORTERS}), [], overwrite_output=files
        )
    except UsageError as error:
        raise WebmonError(str(error)) from None
