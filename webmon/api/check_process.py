"""The process that `webmon.check` starts: its order comes on standard input, and its answer goes to a file."""

import json
import sys
import traceback
from contextlib import closing
from pathlib import Path
from typing import Any

from webmon.api.launch import crawl_settings, new_process, run_spider
from webmon.config import Config
from webmon.errors import WebmonError
from webmon.report.model import as_json, build_report
from webmon.runtime.collector import collect_seldom
from webmon.store.database import Database
from webmon.store.history.queries import History


def _report(order: dict[str, Any]) -> dict[str, Any]:
    process = new_process(
        crawl_settings({"SUMMARY": "none", **order["settings"]}, order["depth"], order["concurrency"])
    )
    result = run_spider(process, "site", order["arguments"])
    if not result.stored_runs:
        raise WebmonError(result.problems[0] if result.problems else "The run was stopped.")
    config = Config.load(process.settings)
    with closing(Database(config.home, config.database_url)) as database:
        history = History(database)
        run = history.run(result.stored_runs[0])
        assert run
        return as_json(build_report(history, run))


def main() -> None:
    collect_seldom()
    try:
        answer: dict[str, Any] = {"report": _report(json.load(sys.stdin))}
    except WebmonError as error:
        answer = {"error": str(error)}
    except Exception as error:  # noqa: BLE001 - such as a component that Scrapy cannot load
        traceback.print_exc()
        answer = {"error": f"The crawl could not be run: {error!r}."}
    Path(sys.argv[1]).write_text(json.dumps(answer))


if __name__ == "__main__":
    main()
