"""A report, and a run's closing summary, as text."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from webmon.detect.pages import Change
from webmon.diff.edits import Edit
from webmon.report.model import Report
from webmon.report.rows import Row, edit_rows, in_brief, rows, shortened
from webmon.report.styled import WITHOUT_COLOUR, Line
from webmon.store.rows import Alert, ChangeRecord, Outcome, Run

_SIGNS = {"heading": "§ ", "context": "  ", "removed": "- ", "added": "+ ", "moved": "~ ", "field": "* ", "gap": "  …"}
_STYLES = {
    "heading": "cyan",
    "context": "dim",
    "removed": "red",
    "added": "green",
    "moved": "blue",
    "field": "yellow",
    "gap": "dim",
}
VERDICT_STYLES = {"new": "green", "changed": "yellow", "gone": "red", "error": "magenta"}
_PASSED = {  # one, several, and the way back
    "action": ("link that acts", "links that act", "--allow-actions REGEX follows those that match."),
    "view": (
        "view of another page",
        "views of other pages",
        "--allow REGEX follows only addresses that match, views too.",
    ),
    "trap": ("address that keeps growing", "addresses that keep growing", ""),
}
_LISTED = 10  # entries of each kind in a summary, and addresses under a site-wide change


def moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{('s' if number != 1 else '')}"


def headline(run: Run) -> str:
    if run.outcome == Outcome.RUNNING:
        return "Still running."
    if run.outcome != Outcome.FINISHED:
        return f"{run.notes[0] if run.notes else 'The run was killed.'} The baseline did not move."
    counts = run.counts
    errors = f", {counted(counts['error'], 'error')}" if counts["error"] else ""
    if run.baseline:
        return f"Baseline stored: {counted(counts['new'], 'page')}{errors}. Run it again to see what changes."
    news = ", ".join(f"{counts[name]:,} {name}" for name in ("changed", "new", "gone") if counts[name])
    return f"{counted(sum(counts.values()), 'page')} checked: {news or 'no changes'}{errors}."


def passed_over_line(passed: Mapping[str, str]) -> str:
    counts = Counter(passed.values())
    kinds = ", ".join(f"{counts[why]:,} {names[counts[why] > 1]}" for why, names in _PASSED.items() if counts[why])
    return f"Passed over {kinds}. See: webmon report --passed-over"


def passed_over(passed: Mapping[str, str]) -> Iterator[Line]:
    if not passed:
        yield [("No link was passed over.", "")]
    for why, (_, name, way_back) in _PASSED.items():
        if urls := [url for url in passed if passed[url] == why]:
            yield [(f"{name.capitalize()}: {len(urls):,}.", "bold"), (f" {way_back}".rstrip(), "dim")]
            yield from ([(f"  {url}", "")] for url in urls)


def summary(report: Report) -> list[Line]:
    lines = _opening(report)
    for change in report.sitewide[:_LISTED]:
        lines.append(
            [("  site-wide ", "yellow"), (f"on {counted(len(change.urls), 'page')}  ", ""), (gist(change.edits), "dim")]
        )
    pages = [] if report.run.baseline else report.pages
    for page in pages[:_LISTED]:
        lines.append(
            [
                *_verdict(page),
                ("  " + (gist(page.edits) if page.change == Change.CHANGED else shortened(page.title, 60)), "dim"),
            ]
        )
    errors = report.errors if report.run.outcome == Outcome.FINISHED else []
    lines += [[*_verdict(page), (f"  {page.error}", "dim")] for page in errors[:_LISTED]]
    lines += _restless(report)[:_LISTED]
    left_out = sum(max(0, len(each) - _LISTED) for each in (report.sitewide, pages, errors, report.restless))
    if left_out or pages or report.sitewide:
        more = f"… and {left_out:,} more. " if left_out else ""
        lines.append([(f"{more}Details: webmon report --run {report.run.id}", "dim")])
    return lines


def full(report: Report, with_noise: bool = False) -> Iterator[Line]:
    yield from _opening(report)
    yield [(f"Run {report.run.id}, {moment(report.run.started_at)}", "dim")]
    yield from _changes(report, [*report.pages, *report.errors])
    if report.noisy:
        yield []
        total = sum(len(page.noise) for page in report.noisy)
        hint = ":" if with_noise else "; --noise shows them."
        yield [
            (f"{counted(total, 'difference')} on {counted(len(report.noisy), 'page')} set aside as noise{hint}", "dim")
        ]
    for page in report.noisy if with_noise else ():
        yield [(f"  {page.url}", "")]
        yield from (
            [(f"    {each.was or '(nothing)'} -> {each.now or '(nothing)'}", ""), (f"  ({each.why})", "dim")]
            for each in page.noise
        )
    if report.restless:
        yield []
        yield from _restless(report)


def for_subscribers(report: Report) -> Iterator[Line]:
    """Lines are whole. A page's error is left out until it has lasted, when it is an alert."""
    yield [(f"{report.run.start}  {news_line(report.run)}", "")]
    yield from ([(line, "")] for line in alert_lines(report.run))
    yield from _changes(report, report.pages, whole=True)
    yield from [[], *_restless(report, whole=True)] if report.restless else ()


def news_line(run: Run) -> str:
    news = ", ".join(f"{run.counts[name]:,} {name}" for name in ("changed", "new", "gone") if run.counts.get(name))
    return f"{moment(run.started_at)}{f': {news}' if news else ''}"


def alert_lines(run: Run) -> list[str]:
    return [
        f"FAILING for two runs: {each.subject} {each.url}: {each.failure}"
        if each.failure
        else f"Working again: {each.subject} {each.url}"
        for each in map(Alert._make, run.alerts)
    ]


def _changes(report: Report, pages: list[ChangeRecord], whole: bool = False) -> Iterator[Line]:
    for change in report.sitewide:
        yield []
        yield [(f"site-wide, on {counted(len(change.urls), 'page')}", "bold yellow")]
        yield from edit_lines(change.edits, whole)
        yield from ([(f"    {url}", "dim")] for url in change.urls[:_LISTED])
        if len(change.urls) > _LISTED:
            yield [(f"    … and {len(change.urls) - _LISTED:,} more", "dim")]
    previous = ""
    for page in pages:
        if page.change != previous or page.change == Change.CHANGED:
            yield []
        previous = page.change
        yield [*_verdict(page, indent=""), (f"  {page.error or page.title}".rstrip(), "dim")]
        if page.change == Change.CHANGED:
            yield from edit_lines(page.edits, whole)


def edit_lines(edits: list[Edit], whole: bool = False) -> Iterator[Line]:
    return map(_line, rows(edits, whole))


def _line(row: Row) -> Line:
    style = _STYLES[row.kind]
    line = [
        ("  " + _SIGNS[row.kind], style),
        *((text, f"reverse {style}" if marked else style) for text, marked in row.pieces),
    ]
    if row.brief:
        line.append((f"  [{row.brief}]", WITHOUT_COLOUR))
    return [*line, ("  (moved here)", "dim")] if row.kind == "moved" else line


def _opening(report: Report) -> list[Line]:
    run = report.run
    notes = run.notes if run.outcome == Outcome.FINISHED else []
    name = f"{run.start} ({run.name})" if run.name else run.start
    style = "" if run.outcome == Outcome.FINISHED else "red"
    return [[(name, "bold"), (f"  {headline(run)}", style)], *([(f"  {note}", "yellow")] for note in notes)]


def _verdict(page: ChangeRecord, indent: str = "  ") -> Line:
    return [(f"{indent}{page.change:<{10 if indent else 8}}", VERDICT_STYLES[page.change]), (page.url, "")]


def gist(edits: list[Edit]) -> str:
    first = next((edit for edit in edits if edit.is_field), edits[0])
    row = next(edit_rows(first))
    brief = in_brief(first) if first.swaps else _SIGNS[row.kind] + shortened(row.pieces[0][0], 70)
    return brief + (f" (and {len(edits) - 1:,} more)" if len(edits) > 1 else "")


def _restless(report: Report, whole: bool = False) -> list[Line]:
    return [
        [
            ("  restless  ", "blue"),
            (place.urls[0] + (f" and {len(place.urls) - 1:,} more" if len(place.urls) > 1 else ""), ""),
            (
                f"  {place.edit.new if whole else shortened(place.edit.new, 60)} ({in_brief(place.edit)})  quiet it with: ",
                "dim",
            ),
            (place.edit.rule, ""),
        ]
        for place in report.restless
    ]
