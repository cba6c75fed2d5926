"""What `select` and `ignore` would keep of a page, what its values are, and the rule for a block that is clicked."""

import re
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from webmon.config import Config
from webmon.content.document import Capture
from webmon.content.filters import Clues, Filters
from webmon.content.html.locate import rule_for
from webmon.content.html.picks import page_of
from webmon.content.readers import kind_of, read_stored
from webmon.content.urls import origin_of, route_of
from webmon.content.values.reading import Reading
from webmon.crawl.arguments import Arguments, parse_address
from webmon.diff.align import gaps
from webmon.diff.places import short_hash
from webmon.diff.spots import Page
from webmon.errors import WebmonError
from webmon.store.database import Database
from webmon.store.editing import editing
from webmon.store.history.queries import History
from webmon.store.rows import Version
from webmon.store.watches.queries import Watch
from webmon.stories.wording import has_money
from webmon.watching import registry
from webmon.watching.nodes import LocalNode
from webmon.web.muting import Place, place_at

_PREVIEW_WITHIN, _TRIAL_WITHIN = 60, 5  # seconds
_MOST_TRIED = 500  # stored pages


class PreviewLine(NamedTuple):
    text: str
    is_kept: bool
    block: int | None  # its number on the whole page, if it stands there so


@dataclass(frozen=True)
class Preview:
    lines: list[PreviewLine]
    values: dict[str, Reading | None]  # None for a named one that does not match


class Trial(NamedTuple):
    taken: list[tuple[str, str]]  # each page on which a pick matches, with what it takes there
    tried: int
    stored: int


def page_to_preview(config: Config, given: Mapping[str, Any], watch: Watch | None, url: str) -> tuple[Capture, Filters]:
    """The page as it is served now."""
    arguments = Arguments.parse({**(watch.arguments if watch else {}), **given})
    url = (
        parse_address(url, "The page to preview") + route_of(url) * arguments.filters.render if url else arguments.start
    )
    if arguments.credentials.steps and url != arguments.start:
        raise WebmonError("Where there are steps, only the start page can be previewed.")
    return _fetched(config, arguments, url, public=bool(watch and watch.public)), arguments.filters


def preview_of(capture: Capture, filters: Filters, muted: Iterable[Place] = ()) -> Preview:
    document = read_stored(capture, filters)
    whole, kept, page = read_stored(capture, Filters()).page_lines, document.page_lines, Page(document)
    silent = {page.find(each.spot) for each in muted if each.url in ("", capture.url)}
    lines, at, kept_at = list[PreviewLine](), 0, 0
    for a, b, c, d in [*gaps(whole, kept), (len(whole), len(whole), 0, 0)]:
        lines += (PreviewLine(whole[n], n < a and kept_at + n - at not in silent, n) for n in range(at, b))
        lines += (PreviewLine(kept[n], n not in silent, None) for n in range(c, d))
        at, kept_at = b, d
    return Preview(lines, dict.fromkeys(filters.named_values) | document.values)


def _clicked(lines: list[str], near: int, key: str) -> int:
    """`key` is the hash of the line."""
    alike = (at for at, line in enumerate(lines) if short_hash(line) == key)
    if (at := min(alike, key=lambda at: abs(at - near), default=None)) is None:
        raise WebmonError("That line is no longer on the page; pick it again.")
    return at


def picked(capture: Capture, block: int, key: str, as_a_value: bool) -> tuple[str, str]:
    """The rule for the block that was clicked, and its text."""
    document = read_stored(capture, Filters())
    clicked = document.page_blocks[_clicked(document.page_lines, block, key)]
    if kind_of(capture) == "html" and (rule := rule_for(capture, clicked, as_a_value)):
        return rule, clicked.text
    raise WebmonError("That line cannot be told from the others around it; type a selector for it.")


def picked_to_ignore(capture: Capture, filters: Filters, block: int, key: str) -> Place:
    whole, page = read_stored(capture, Filters()).page_lines, Page(read_stored(capture, filters))
    at = _clicked(whole, block, key)
    lines = [number for number, line in enumerate(page.lines) if [line] == filters.without_ignored_text([whole[at]])]
    if not lines:
        raise WebmonError("That line is not compared as it is, so there is nothing to ignore.")
    return place_at(capture.url, page.spot(lines[min(whole[:at].count(whole[at]), len(lines) - 1)]))


def trial_of(history: History, site_id: int, filters: Filters) -> Trial:
    """What the one selector or value of these filters takes on the pages that are stored."""
    stored = [version for version, _ in history.site_as_of(site_id, time.time()) if version.status < 300]
    clues = next(each.clues for each in (*filters.selectors, *filters.named_values.values())) or Clues()
    only = "" if clues.between else clues.page
    due = [version for version in stored if not only or page_of(version.url) == only]
    taken, tried, deadline = [], len(stored) - len(due), time.monotonic() + _TRIAL_WITHIN
    for version in takewhile(lambda _: time.monotonic() < deadline, sorted(due, key=_shuffled)[:_MOST_TRIED]):
        document, tried = read_stored(history.capture(version), filters), tried + 1
        texts = [document.values[name].text for name in document.named] if filters.values else document.page_lines
        taken += [(version.url, " ".join(texts))] * bool(texts)
    return Trial(sorted(taken), tried, len(stored))


def _shuffled(version: Version) -> str:
    """Pages that are next to each other are mostly of one kind."""
    return short_hash(version.url)


def positional_rules(watch: Watch) -> list[tuple[str, str]]:
    """Each with its argument. Such a rule takes something else as soon as the page has a line more."""
    rules = ((name, rule) for name in ("select", "ignore", "values") for rule in watch.arguments.get(name, ()))
    return [(name, rule) for name, rule in rules if ":nth-of-type(" in rule]


def name_to_suggest(line: str) -> str:
    """For a value that is picked from this line."""
    if has_money(line[:200]):
        return "price"
    return "stock" if re.search("stock|availab|sold", line[:200], re.IGNORECASE) else "value"


def _fetched(config: Config, arguments: Arguments, url: str, public: bool) -> Capture:
    """Fetches one page by a run of its own, in a home that is thrown away."""
    given = {"start": url, "scope": "page", "render": arguments.filters.render}
    if origin_of(url) == origin_of(arguments.start):
        given |= vars(arguments.credentials)
    with tempfile.TemporaryDirectory() as home, closing(Database(Path(home))) as database:
        with editing(database) as editor:
            registry.register(editor, registry.WatchRequest(given, public=public))
        carried = {"WEBMON_CA_FILE": config.ca_file or "", "WEBMON_BROWSER": config.browser, "SUMMARY": "failure"}
        settings = {name: str(value) for name, value in carried.items()} | {
            "WEBMON_DATABASE_URL": "",
            "WEBMON_HOOKS": "",
            "WEBMON_HOOKS_ON_OFFER": "",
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
