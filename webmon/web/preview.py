"""What `select` and `ignore` would keep of a page."""

import tempfile
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from webmon.config import Config
from webmon.content.document import Capture
from webmon.content.filters import Filters
from webmon.content.readers import read_stored
from webmon.content.urls import origin_of
from webmon.crawl.arguments import Arguments, parse_address
from webmon.diff.align import gaps
from webmon.errors import WebmonError
from webmon.store.database import Database
from webmon.store.history import History
from webmon.store.watches import Watches
from webmon.watching import registry
from webmon.watching.nodes import LocalNode
from webmon.web.services import AppServices

_PREVIEW_WITHIN = 60  # seconds


def preview(
    services: AppServices, given: Mapping[str, Any], site_id: int | None, url: str = ""
) -> list[tuple[str, str]]:
    """A page's lines, each "kept" or "dropped"."""
    stored = services.watches.of_site(site_id) if site_id else []
    arguments = Arguments.parse({**(stored[0].arguments if stored else {}), **given})
    url = parse_address(url, "The page") if url else arguments.start
    capture = (
        services.page(site_id, url).capture(None) if site_id and site_id in services.history.sites_with(url) else None
    )
    if capture is None or capture.is_redirect:
        capture = _fetched(services.config, arguments, url, public=bool(stored and stored[0].public))
    whole, kept = (read_stored(capture, filters).lines for filters in (Filters(), arguments.filters))
    lines, at = [], 0
    for a, b, c, d in gaps(whole, kept):
        lines += [*((line, "kept") for line in whole[at:a]), *((line, "dropped") for line in whole[a:b])]
        lines += ((line, "kept") for line in kept[c:d])
        at = b
    return lines + [(line, "kept") for line in whole[at:]]


def _fetched(config: Config, arguments: Arguments, url: str, public: bool) -> Capture:
    """Fetches one page by a run of its own, in a home that is thrown away."""
    given = {"start": url, "scope": "page", "render": arguments.filters.render}
    if origin_of(url) == origin_of(arguments.start):
        given |= vars(arguments.credentials)
    with tempfile.TemporaryDirectory() as home, closing(Database(Path(home))) as database:
        with Watches(database).editing() as editor:
            registry.register(editor, registry.WatchRequest(given, public=public))
        carried = {"WEBMON_CA_FILE": config.ca_file or "", "WEBMON_BROWSER": config.browser, "SUMMARY": "failure"}
        settings = {name: str(value) for name, value in carried.items()} | {
            "WEBMON_DATABASE_URL": "",
            "WEBMON_HOOKS": "",
        }
        job = LocalNode(replace(config, home=Path(home)), settings).start([], hints_only=False)
        deadline = time.monotonic() + _PREVIEW_WITHIN
        while not job.is_over() and time.monotonic() < deadline:
            time.sleep(0.05)
        job.stop()
        history = History(database)
        run = history.latest_run()
        pages = (
            [version for version, _ in history.site_as_of(run.site_id, time.time()) if version.status < 300]
            if run
            else []
        )
        if not pages:
            raise WebmonError(run.notes[0] if run and run.notes else "The page could not be read.")
        return history.capture(pages[0])
