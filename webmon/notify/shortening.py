"""Cuts a digest down. The headlines come first, and the stories share the room that is left."""

from dataclasses import replace

from webmon.diff.edits import Edit
from webmon.diff.words import swaps
from webmon.notify.digest import Digest, LeftOut
from webmon.notify.minor_changes import MinorChanges
from webmon.report.rows import shortened
from webmon.stories.story import Story

_A_HEADLINE, _A_LINE = 200, 40  # characters that each takes at the least, with its address or markup
_BEFORE = 60  # characters kept before the first changed word of a long line


def length_of(digest: Digest) -> int:
    """Roughly, in characters."""
    report = digest.report
    listed = len(report.stories) + len(report.run.alerts) + len(report.records) + len(report.values)
    return listed * _A_HEADLINE + sum(_length(story.edits) for story in report.stories) + digest.minor.length


def cut_to(digest: Digest, room: int) -> Digest:
    """`room` is in characters, and is kept only roughly. The first story's headline always stays."""
    # Minor changes that do not fit wait for a later message, or the weekly summary.
    minor = digest.minor if 4 * digest.minor.length <= room else MinorChanges()
    room -= minor.length
    report, most = digest.report, max(1, room // (2 * _A_HEADLINE))
    alerts = report.run.alerts[:most]
    kept = report.stories[: max(1, most - len(alerts) // 2)]
    share = _fair_share([_length(story.edits) for story in kept], room - _A_HEADLINE * (len(kept) + len(alerts)))
    stories = [_cut_story(story, share, max(3, most // len(kept))) for story in kept]
    shown = {url for story in stories for url in story.pages}
    records = [each for each in report.records if each.url in shown or each.change == "error"][: 2 * most]
    short = replace(
        report,
        run=replace(report.run, alerts=alerts),
        stories=stories,
        records=[replace(each, edits=_cut_edits(each.edits, share)) for each in records],
        values=report.values[:most],
        stories_left_out=len(report.stories) - len(stories),
    )
    left_out = LeftOut(
        stories=len(report.stories) - len(stories),
        lines=sum(story.lines_left_out for story in stories),
        pages=len(report.records) - len(records),
        alerts=len(report.run.alerts) - len(alerts),
    )
    return replace(digest, report=short, minor=minor, standing=digest.standing[:most], left_out=left_out, whole=digest)


def _length(edits: list[Edit]) -> int:
    return sum(len(edit.old) + len(edit.new) for edit in edits) + _A_LINE * _lines(edits)


def _lines(edits: list[Edit]) -> int:
    return sum(side.count("\n") + 1 for edit in edits for side in (edit.old, edit.new) if side)


def _fair_share(lengths: list[int], room: int) -> int:
    """The most that any story may have, so that the short ones stay whole."""
    for number, length in enumerate(sorted(lengths)):
        if length > (share := room // (len(lengths) - number)):
            return share
        room -= length
    return max(lengths, default=0)


def _cut_story(story: Story, room: int, most_pages: int) -> Story:
    edits = _cut_edits(story.edits, room)
    return replace(
        story,
        edits=edits,
        also=story.also[:most_pages],
        lines_left_out=_lines(story.edits) - _lines(edits),
        pages_left_out=len(story.also[most_pages:]),
    )


def _cut_edits(edits: list[Edit], room: int) -> list[Edit]:
    kept: list[Edit] = []
    for edit in edits:
        if (length := _length([edit])) > room:
            return kept + ([_cut_edit(edit, room)] if room > 3 * _A_LINE else [])
        kept.append(edit)
        room -= length
    return kept


def _cut_edit(edit: Edit, room: int) -> Edit:
    each = room // (1 + edit.is_pair)
    if not edit.swaps:
        return replace(edit, old=_first_lines(edit.old, each), new=_first_lines(edit.new, each), after="")
    lead = min(_BEFORE, each // 3)
    old, new = (
        shortened(line if span.start <= lead else "…" + line[span.start - lead :], each)
        for line, span in ((edit.old, edit.swaps[0].old), (edit.new, edit.swaps[0].new))
    )
    return replace(edit, old=old, new=new, swaps=swaps(old, new), before="", after="")


def _first_lines(text: str, room: int) -> str:
    lines = []
    for line in text[: room + 1].split("\n"):
        if room > _A_LINE:
            lines.append(shortened(line, room))
        room -= len(line) + _A_LINE
    return "\n".join(lines)
