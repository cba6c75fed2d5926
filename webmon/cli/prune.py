import time
from typing import Annotated

import typer

from webmon.cli.options import Settings, open_database, parse_settings
from webmon.config import Config


def prune(
    keep_days: Annotated[
        int | None, typer.Option(min=0, help="Days of history to keep. [default: WEBMON_KEEP_DAYS, 365]")
    ] = None,
    settings: Settings = None,
) -> None:
    """Drop old runs and versions. Each page's current version stays."""
    from webmon.report.records import drop_records
    from webmon.report.text import counted
    from webmon.store import pruning

    config = Config.load(parse_settings(settings))
    days = config.keep_days if keep_days is None else keep_days
    database = open_database(config)
    pruned = pruning.prune(database, time.time() - days * 86_400)
    drop_records(config.home, pruned.runs)
    print(
        f"Dropped {counted(len(pruned.runs), 'run')} and {counted(pruned.versions, 'version')} "
        f"older than {counted(days, 'day')}; {pruned.freed / 1e6:,.1f} MB freed."
    )
    for start in pruned.busy:
        print(f"{start} is being checked, and was left alone.")
