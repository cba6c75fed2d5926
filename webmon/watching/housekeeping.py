"""What `webmon serve` does now and then, beside checking sites and sending messages."""

import threading
import time
from collections.abc import Callable

from webmon.config import Config
from webmon.errors import WebmonError
from webmon.report.records import drop_records
from webmon.store.database import Database
from webmon.store.history.search import Search
from webmon.store.maintenance.pruning import prune
from webmon.store.runs.failed_runs import end_dead_runs

_DAY, _TICK, _AFTER_A_FAULT = 86_400, 3, 60  # seconds


def keep_house(database: Database, config: Config, say: Callable[[str], None], stop: threading.Event) -> None:
    prune_at = time.monotonic()
    while not stop.is_set():
        try:
            for failure in end_dead_runs(database):
                say(failure)
            if config.keep_days is not None and time.monotonic() >= prune_at:
                prune_at = time.monotonic() + _DAY
                drop_records(config.home, prune(database, time.time() - config.keep_days * _DAY, shrinks=False).runs)
            if not Search(database).catch_up(seconds=1):
                stop.wait(_TICK)
        except WebmonError as error:
            say(str(error))
            stop.wait(_AFTER_A_FAULT)
