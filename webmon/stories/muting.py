"""Takes the edits of muted places out of a page's change, and tells them as minor stories."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from webmon.content.blocks import Block
from webmon.diff.edits import Edit, halves
from webmon.diff.spots import Mute, Page, Spot, follow
from webmon.stories.headlines import story_of
from webmon.stories.site import PageChange
from webmon.stories.story import Event, Kind, Story

MUTED = "This place is muted."
_MOST_SHOWN = 50  # edits of a place that is muted on every page


class Muting:
    def __init__(self, mutes: Sequence[Mute]) -> None:
        self._mutes: dict[str, list[Mute]] = defaultdict(list)
        for mute in mutes:
            self._mutes[mute.url].append(mute)
        self._found: dict[int, list[tuple[str, Edit]]] = defaultdict(list)  # by mute, with the page's title
        self._heard: dict[str, list[Edit]] = {}  # by page: the edits that are not muted
        self.muted: dict[str, list[Edit]] = {}
        self.moved: dict[int, Spot] = {}  # by mute: where it now is

    def applies_to(self, url: str) -> bool:
        return url in self._mutes or "" in self._mutes

    def examine(self, change: PageChange) -> bool:
        """Says whether anything is left of the change."""
        if not (change.old and change.new):
            return True
        old, new, edits = Page(change.old), Page(change.new), change.edits
        for mute in (*self._mutes.get(change.url, ()), *self._mutes.get("", ())):
            was, now, spot = follow(mute.spot, old, new)
            self._note(mute, spot)
            if (
                was is not None
                and now is not None
                and not _is_only_its_own(mute.spot, old.blocks[was], new.blocks[now])
            ):
                continue
            edits, muted = _apart(edits, (old, was), (new, now))
            self._found[mute.id] += ((change.new.title, replace(edit, page=change.url)) for edit in muted)
            if muted:
                self.muted.setdefault(change.url, []).extend(muted)
                self._heard[change.url] = edits
        return bool(edits) or not change.edits

    def _note(self, mute: Mute, spot: Spot) -> None:
        """A place that is on every page need not say the same on each, nor change on each at once."""
        if mute.url and spot != mute.spot:
            self.moved[mute.id] = spot
        elif not mute.url and (spot.text, spot.is_absent) != (mute.spot.text, mute.spot.is_absent):
            last = self.moved.get(mute.id, mute.spot)
            others = dict.fromkeys([last.text, *last.others])
            self.moved[mute.id] = replace(spot, others=[*others][:_MOST_SHOWN])

    def less_muted(self, change: PageChange) -> PageChange:
        if change.url not in self.muted:
            return change
        heard, sift = self._heard[change.url], change.without_noise
        quiet = {(each.old, each.new) for each in self.muted[change.url]} - {(each.old, each.new) for each in heard}
        return replace(change, edits=heard, without_noise=partial(_less_quiet, sift, quiet))

    def stories(self) -> list[Story]:
        return [_story(found) for found in self._found.values() if found]


def _less_quiet(sift: Callable[[list[Edit]], list[Edit]], quiet: set[tuple[str, str]], edits: list[Edit]) -> list[Edit]:
    return [edit for edit in sift(edits) if (edit.old, edit.new) not in quiet]


def _is_only_its_own(spot: Spot, old: Block, new: Block) -> bool:
    """A tip whose class says that it has become a warning is news, and so is another cell of the row."""
    return spot.covers(old.text, new.text) and [each.classes for each in old.place[-1:]] == [
        each.classes for each in new.place[-1:]
    ]


def _apart(
    edits: list[Edit], before: tuple[Page, int | None], after: tuple[Page, int | None]
) -> tuple[list[Edit], list[Edit]]:
    """The edits that are heard, and those of the muted block. One that pairs it with another line is split."""

    def is_ours(text: str, number: int, page: Page, at: int | None) -> bool:
        return at is not None and text == page.lines[at] and (number == at or page.counts[text] == 1)

    heard, muted = [], []
    for edit in edits:
        went, came = is_ours(edit.old, edit.old_at, *before), is_ours(edit.new, edit.new_at, *after)
        if edit.is_field or not (went or came):
            heard.append(edit)
        elif (went or not edit.old) and (came or not edit.new):
            muted.append(edit)
        else:
            removal, addition = halves(edit)
            muted.append(removal if went else addition)
            heard.append(addition if went else removal)
    return heard, muted


def _story(found: list[tuple[str, Edit]]) -> Story:
    urls = list(dict.fromkeys(edit.page for _, edit in found))
    if urls[1:]:
        edits = list({(edit.old, edit.new): edit for _, edit in found}.values())[:_MOST_SHOWN]
        return story_of(Event(Kind.SITEWIDE, why=MUTED, also=tuple(urls)), edits)
    return story_of(
        Event(Kind.EDITED, urls[0], found[0][0] or urls[0], why=MUTED), [replace(edit, page="") for _, edit in found]
    )
