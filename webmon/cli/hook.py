import json
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from webmon.cli.options import Settings, parse_settings
from webmon.config import Config
from webmon.report.styled import printable

app = typer.Typer(no_args_is_help=True, help="Work on hooks.")


@app.command("try")
def try_(
    hook: Annotated[str, typer.Argument(metavar="HOOK", help="package.module.Class or file.py:Class")],
    url: Annotated[str, typer.Argument(metavar="URL", help="The page.")],
    settings: Settings = None,
) -> None:
    """Print a hook's results for one page. Nothing is stored."""
    from webmon.api.launch import FAILED, launch, new_process

    given = parse_settings(settings)
    config = Config.load(given)
    with tempfile.TemporaryDirectory() as home:
        feed = Path(home, "page.jsonl")
        own = {
            "WEBMON_HOME": home,
            "WEBMON_HOOKS": [hook],
            "WEBMON_HOOKS_ON_OFFER": [],
            "WEBMON_CHANGES_ONLY": False,
            "SUMMARY": "failure",
        }
        if config.all_hooks and "WEBMON_HOOK_CONF" not in given:  # what was set for the user's other hooks
            own["WEBMON_HOOK_CONF"], own["WEBMON_HOOK_FIELDS"] = (
                _own_conf(config, hook),
                given.get("WEBMON_HOOK_FIELDS", ()),
            )
        process = new_process(given | config.as_settings() | own | {"FEEDS": {feed: {"format": "jsonl"}}})
        status = launch(process, {"start": url, "scope": "page"})
        if status:
            raise typer.Exit(status)
        item = json.loads(feed.read_bytes().splitlines()[-1])
    results = next(iter(item["results"].values()), None)
    if results is None:
        print(
            f"webmon: no results: {printable(item['error'] or 'the page leads elsewhere, or the conf drops them')}.",
            file=sys.stderr,
        )
        raise typer.Exit(FAILED)
    print("\n".join(map(printable, json.dumps(results, indent=2, ensure_ascii=False).split("\n"))))
    raise typer.Exit(0 if results["success"] else FAILED)


def _own_conf(config: Config, hook: str) -> dict[str, object]:
    from webmon.hooks.loading import find_class

    cls = find_class(hook)
    return {key: value for key, value in config.hook_conf.items() if key == cls.name or key in cls.conf}
