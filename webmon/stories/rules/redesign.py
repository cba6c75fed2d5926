"""Knows a new design, and gathers what it changed into one story."""

from collections.abc import Callable
from dataclasses import replace

from webmon.content.blocks import TARGET, Region
from webmon.diff.edits import Edit
from webmon.diff.listings import Way
from webmon.stories.addresses import is_same_thing
from webmon.stories.drafts import Draft
from webmon.stories.layout import Layout, Zone
from webmon.stories.new_and_gone import Coming
from webmon.stories.pages import EditedPage, Pages
from webmon.stories.parts import MOVES, Part
from webmon.stories.rules.design_wording import LEAST_PAGES, DesignWording, is_reworded
from webmon.stories.story import Kind
from webmon.stories.wording import bare, has_a_new_figure, length

_MOST_SHOWN = 2_000  # edits in the furniture of single pages; each page's history has the rest


def is_restyled(old: Layout, new: Layout, parts: list[Part]) -> bool:
    """Most of its furniture gave way to other furniture, or some did and its markup is another."""
    refilled = {part.listing for part in parts if part.way is Way.JOINED}
    edits = [
        edit
        for part in parts
        if not (
            part.is_content
            or part.is_consent
            or (part.way in MOVES and part.listing in refilled and _is_kept(part, old))
        )
        for edit in part.edits
        if not is_reworded(edit)
    ]
    lost, gained = sum(bool(edit.old) for edit in edits), sum(bool(edit.new) for edit in edits)
    had = sum(zone >= Zone.SHARED for at, zone in enumerate(old.zones) if at not in old.consent.named)
    if lost >= max(2, had / 2) and gained >= 2 and lost + gained >= 5:
        return _has_other_elements(old, new)
    return lost + gained >= 3 and _has_other_markup(old, new)


def _is_kept(part: Part, old: Layout) -> bool:
    """Whether its list still stands, with other entries, under the same markup."""
    return any(entry.listing == part.listing for entry in old.entries) and not part.listing.endswith(("nav", "nav/ul"))


def _has_other_elements(old: Layout, new: Layout) -> bool:
    """A footer in which every line is new may only say that the office has moved."""
    was, now = (
        {tuple((step.tag, step.id, step.classes[:1]) for step in block.place) for block in side.blocks}
        for side in (old, new)
    )
    return bool(was - now and now - was)


def _has_other_markup(old: Layout, new: Layout) -> bool:
    was, now = (
        {block.text: [(step.tag, step.classes[:1]) for step in block.place] for block in side.blocks if block.place}
        for side in (old, new)
    )
    kept = was.keys() & now.keys()
    return len(kept) >= 2 and sum(was[line] != now[line] for line in kept) >= 0.8 * len(kept)


class Restyled:
    """A large site's pages of which the new design explains every edit, as a sample shows that design."""

    def __init__(self, pages: Pages, sample: list[EditedPage], sampled: int, others: int) -> None:
        """The sample is of so many pages. So many `others` have changed too."""
        self.urls: list[str] = []
        self.in_sight: list[tuple[int, str, Edit]] = []
        self._shown: set[tuple[str, str]] = set()
        share = sum(page.is_restyled for page in sample) / max(1, len(sample))
        self._wording = None
        if len(sample) < sampled and share * sampled > 0.6 * (pages.count - others):
            self._wording = DesignWording(pages, list(map(_tried_apart, sample)), pages.count * len(sample) / sampled)

    def takes(self, page: EditedPage) -> bool:
        if not (self._wording and page.is_restyled):
            return False
        tried = _tried_apart(page)
        in_sight = _take(tried, Draft(Kind.REDESIGN), self._wording)
        content = {id(edit) for part in tried.parts if part.is_content for edit in part.edits}
        rare = [each for each in in_sight if each[0] < LEAST_PAGES]
        if tried.open_parts or any(id(edit) in content for _, _, edit in rare):
            return False
        shown = {id(edit) for _, _, edit in rare}
        claimed = ((part, edit) for part in tried.parts for edit in part.edits if id(edit) not in shown)
        if not all(self._wording.is_evident(tried, part, edit) for part, edit in claimed):
            return False  # so it is kept for the audit
        self.urls.append(page.url)
        for each in rare:
            if (key := (bare(each[2].old), bare(each[2].new))) not in self._shown and len(self._shown) < _MOST_SHOWN:
                self._shown.add(key)
                self.in_sight.append(each)
        return True


def _tried_apart(page: EditedPage) -> EditedPage:
    return replace(page, parts=[replace(half) for part in page.parts for half in _apart(part)])


def find_redesign(
    pages: Pages, edited: list[EditedPage], comings: dict[str, Coming], restyled: Restyled
) -> tuple[Draft | None, Callable[[EditedPage, Part, Edit], bool]]:
    """Gives its story, and what says for the audit whether an edit came or went with it."""
    if not restyled.urls and sum(len(page.urls) for page in edited if page.is_restyled) * 2 <= pages.count:
        return None, lambda page, part, edit: False
    for page in edited:
        page.parts = [half for part in page.parts for half in _apart(part)]
    draft = Draft(Kind.REDESIGN, also=dict.fromkeys(restyled.urls, True))
    wording, in_sight = DesignWording(pages, edited, pages.count - len(restyled.urls)), [*restyled.in_sight]
    for page in edited:
        in_sight += _take(page, draft, wording)
    told: dict[tuple[str, str], tuple[str, Edit]] = {}
    for _, url, edit in sorted(in_sight, key=lambda each: (each[0] < LEAST_PAGES, bool(each[2].old), -each[0])):
        told.setdefault((bare(edit.old), bare(edit.new)), (url, edit))
    for url, edit in told.values():
        draft.show(url, edit)
    for coming in comings.values():  # a design brings its own archives, and pages of another length
        targets = {entry.partition("#")[0] for entry in coming.entries}
        if coming.is_subject and targets and all(pages.is_page(each) and each not in comings for each in targets):
            coming.join(draft, pages)
    return draft, lambda page, part, edit: part.story is draft and wording.is_evident(page, part, edit)


def _apart(part: Part) -> list[Part]:
    """A label that the design dropped may stand just where a paragraph was added."""
    edit = part.edits[0]
    shorter, longer = sorted(length([line]) for line in (edit.old, edit.new))
    if not (part.is_open and part.way is Way.TEXT and edit.is_pair) or is_reworded(edit) or longer < 4 + 2 * shorter:
        return [part]
    halves = replace(edit, new="", swaps=[], moved=False), replace(edit, old="", swaps=[], moved=False)
    return [replace(part, edits=[half], links=[]) for half in halves] if len(part.edits) == 1 else [part]


def _take(page: EditedPage, draft: Draft, wording: DesignWording) -> list[tuple[int, str, Edit]]:
    """Gives the edits that the story is to show, each with the number of pages that have it."""
    is_restyled = page.is_restyled or sum(wording.pages_with(part) >= LEAST_PAGES for part in page.parts) >= 3
    reading, in_sight = wording.of(page), list[tuple[int, str, Edit]]()
    for part in page.open_parts:
        spread = wording.pages_with(part)
        if part.region is Region.FIELD or _is_no_matter_of_design(part) or not (is_restyled or spread >= LEAST_PAGES):
            continue
        if not part.is_content or reading.explains(part):
            is_shown = (part.zone is not Zone.OWN or spread >= LEAST_PAGES) and not (part.is_content and part.entry)
        elif reading.may_explain(part):
            is_shown = True
        else:
            continue
        part.story = draft
        in_sight += ((spread, page.url, edit) for edit in part.edits if is_shown and bare(edit.old) != bare(edit.new))
        if part.way is Way.LEFT and part.zone is Zone.OWN:
            in_sight.append((1, page.url, Edit(part.lead, "")))
    return in_sight


def _is_no_matter_of_design(part: Part) -> bool:
    """A new figure, or a link to another site that keeps its label and leads to another thing."""
    edit = part.edits[0]
    if has_a_new_figure(edit):
        return not part.entry
    pairs = zip(TARGET.findall(edit.old), TARGET.findall(edit.new), strict=False)
    is_relinked = any(not (was.startswith("</") or is_same_thing(was[1:-1], now[1:-1])) for was, now in pairs)
    return is_relinked and bare(edit.old) == bare(edit.new) and "[image" not in edit.new
