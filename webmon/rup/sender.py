"""Scans a document root, and queues what is new, changed or deleted for each engine."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from webmon.config import Config
from webmon.content.urls import WEB_SCHEMES
from webmon.crawl import schedule
from webmon.crawl.arguments import parse_address
from webmon.errors import WebmonError
from webmon.notify.engines import batches
from webmon.report.rupinfo import Entry
from webmon.runtime.patterns import compile_pattern
from webmon.rup.scanning import Root
from webmon.store.database import Database
from webmon.store.people.engines import Engine, Engines
from webmon.store.watches.queries import Plan


def base_url(typed: str, what: str) -> str:
    url = parse_address(typed, what)
    if "?" in url or not url.startswith(WEB_SCHEMES):
        raise WebmonError(f"{what} must be an http or https address with no query.")
    return url.rstrip("/") + "/"


def announce(
    database: Database,
    folder: Path,
    base: str,
    include: tuple[str, ...],
    everything: bool = False,
    allow_empty: bool = False,
) -> tuple[Counter[str], dict[str, str]]:
    """Counts the changes, and gives what was skipped and why. An engine's position is its queue, which commits together with the scan."""
    root, store = Root(folder, base, include), Engines(database)
    with database.holding("scan"):
        known = store.files_under(base)
        found = root.scan(known)
        vanished = known.keys() - found.keys()
        # A file that robots.txt now bars is not deleted, and is not to be named.
        changes = [Entry("gone", url, int(time.time())) for url in vanished if root.allows(url)]
        if changes and not found and not allow_empty:
            raise WebmonError(
                f"{folder} is suddenly empty; nothing was announced. If that is meant, give --allow-empty."
            )
        fresh = {url: state for url, (state, _) in found.items() if known.get(url) != state}
        changes += (
            Entry("changed" if url in known else "new", url, found[url][1])
            for url, (_, digest) in fresh.items()
            if url not in known or known[url][1] != digest
        )
        payloads = []
        for engine in store.all():
            entries = changes
            if everything or (not _knows(engine, base) and engine.target.startswith("rup")):
                entries = [Entry("new", url, at) for url, (_, at) in found.items()] + [
                    each for each in changes if everything and each.change == "gone"
                ]
            elif not (known or _knows(engine, base)):
                entries = []  # IndexNow is for changes, and a first scan finds none
            patterns = [compile_pattern("only", pattern) for pattern in engine.only]
            wanted = [
                entry for entry in entries if not patterns or any(pattern.is_in(entry.url) for pattern in patterns)
            ]
            payloads.append(
                (
                    engine,
                    [{"site": base, "entries": [[e.change, e.url, e.at] for e in batch]} for batch in batches(wanted)],
                )
            )
        store.commit_scan(base, fresh, vanished | (fresh.keys() & known.keys()), payloads)
    return Counter(entry.change for entry in changes), root.skipped


def _knows(engine: Engine, base: str) -> bool:
    return base.startswith(tuple(engine.bases))


def scheduled_scans(
    database: Database, config: Config, say: Callable[[str], None]
) -> Callable[[threading.Event], None] | None:
    """The loop that `webmon serve` runs, if the settings ask for one."""
    if config.rup_root is None:
        return None
    folder, base = config.rup_root, base_url(config.rup_base_url, "WEBMON_RUP_BASE_URL")
    schedule.check(config.rup_every, "")

    def loop(stop: threading.Event) -> None:
        while not stop.is_set():
            began = time.time()
            try:
                announce(database, folder, base, config.rup_include)
            except WebmonError as error:
                say(str(error))
            stop.wait(schedule.next_due(Plan(every=config.rup_every), began, time.time()) - time.time())

    return loop
