"""The stories of the pages that came and went, less the pages that another brought into being or took with it."""

from collections import defaultdict
from dataclasses import dataclass

from webmon.content.urls import page_key
from webmon.detect.stories.drafts import Draft
from webmon.detect.stories.layout import Layout, Zone
from webmon.detect.stories.pages import Pages
from webmon.detect.stories.paging import is_later_page
from webmon.detect.stories.story import Kind
from webmon.detect.stories.wording import SHORT, bare, length
from webmon.diff.edits import Edit

OUT_OF_REACH = "The page was there before, but lay past the depth."
_LEAST_COPIED = 15  # words


@dataclass
class Coming:
    """A page that came or went."""

    own_draft: Draft
    is_new: bool
    entries: dict[str, list[str]]  # if it is a mere listing: its entries' lines, by their keys
    cause: Draft | None = None  # the story that it is an echo of

    @property
    def url(self) -> str:
        return self.own_draft.url

    @property
    def draft(self) -> Draft:
        return self.cause or self.own_draft

    @property
    def is_subject(self) -> bool:
        """Whether it is news in its own right."""
        return not (self.cause or self.own_draft.why)


def find_comings(pages: Pages, urls: list[str]) -> dict[str, Coming]:
    """Gives them by `page_key`."""
    comings: dict[str, Coming] = {}
    texts: dict[str, dict[str, int]] = {}
    for url in sorted(urls, key=lambda url: (len(url), url)):
        change = pages.change(url)
        is_new = change.new is not None
        layout = pages.layout(url, not is_new)
        text = "\n".join(layout.own_lines)
        draft = Draft(Kind.NEW if is_new else Kind.GONE, url, layout.name, change.depth)
        draft.edits = [Edit("", text) if is_new else Edit(text, "")] if text else []
        draft.why = OUT_OF_REACH if change.was_out_of_reach else ""
        key = page_key(url) if page_key(url) not in comings else url
        comings[key] = Coming(draft, is_new, _listed(layout))
        texts[key] = {bare(line): length([line]) for line in layout.own_lines}
    _join_copies(pages, comings, texts)
    return comings


def _listed(layout: Layout) -> dict[str, list[str]]:
    """The entries of a page that has nothing else of its own but a heading and a few words."""
    own = [
        at
        for at, zone in enumerate(layout.zones)
        if zone is Zone.OWN and layout.blocks[at].text != layout.document.title
    ]
    rest = length(layout.blocks[at].text for at in own if at not in layout.entry_at and not layout.common[at])
    entries = {
        entry.key: [layout.blocks[at].text for at in entry.lines]
        for entry in layout.entries
        if layout.zones[entry.lead] is Zone.OWN and not all(layout.common[at] for at in entry.lines)
    } or {
        entry.key: [layout.blocks[at].text for at in entry.lines]
        for entry in layout.entries
        if layout.zones[entry.lead] is Zone.OWN
    }
    return entries if rest <= SHORT and 2 * sum(map(length, entries.values())) >= rest else {}


def _join_copies(pages: Pages, comings: dict[str, Coming], texts: dict[str, dict[str, int]]) -> None:
    """A page that holds another's text under its name, as a print version or a review form does, is its echo."""
    by_name: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for key, coming in comings.items():
        alike = by_name[coming.draft.name, coming.is_new]
        for original in alike[:3]:
            shared = sum(size for line, size in texts[original].items() if line in texts[key])
            if shared >= max(_LEAST_COPIED, 0.9 * sum(texts[original].values())) and not comings[original].draft.why:
                lines = [line for edit in coming.draft.edits for line in (edit.new or edit.old).split("\n")]
                coming.cause, coming.entries = comings[original].draft, {}
                coming.draft.echo_on(coming.url)
                for line in lines if coming.is_new else ():
                    if bare(line) not in texts[original] and not pages.old_template.pages_with(line):
                        coming.draft.show(coming.url, Edit("", line))
                break
        else:
            alike.append(key)


def join_listings(pages: Pages, comings: dict[str, Coming], edited: dict[str, Draft]) -> None:
    """Makes an echo of a tag page, or a listing's last page, that came or went for the sake of an entry."""
    subjects = {key: each for key, each in comings.items() if not (each.entries or each.draft.why)}
    for key, listing in comings.items():
        targets = [entry.partition("#")[0] for entry in listing.entries]
        causes = [
            subjects[each].draft for each in targets if each in subjects and subjects[each].is_new == listing.is_new
        ]
        causes += (edited[each] for each in targets if each in edited and len(targets) == 1)
        if is_later_page(key) and targets and all(map(pages.is_page, targets)):
            causes += (each.draft for each in subjects.values() if each.is_new == listing.is_new)
        elif len(causes) < len(targets) and not (causes and all(map(pages.is_page, targets))):
            continue
        if causes and not listing.draft.why:
            listing.cause = causes[0]
            listing.draft.echo_on(listing.url)
