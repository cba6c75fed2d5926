"""The stories of the pages that came and went, less the pages that another brought into being or took with it."""

from collections import defaultdict
from dataclasses import dataclass, field

from webmon.content.blocks import Region
from webmon.content.urls import link_key, origin_of, page_key
from webmon.diff.edits import Edit
from webmon.diff.entries import Entry
from webmon.stories.drafts import Draft
from webmon.stories.layout import Layout, Zone
from webmon.stories.pages import Pages
from webmon.stories.paging import first_page, is_later_page
from webmon.stories.story import Kind
from webmon.stories.wording import SHORT, bare, length, terms

OUT_OF_REACH = (
    "The page was there before, but its link was passed over, or it lay past the depth or the limit of pages."
)
_A_SENTENCE = 7  # words
_LEAST_COPIED = 15  # words


@dataclass
class Coming:
    """A page that came or went."""

    own_draft: Draft
    is_new: bool
    entries: dict[str, list[str]]  # if it is a mere listing: its entries' lines, by their keys
    rest: list[str] = field(default_factory=list)  # and what it says beside them, but for headings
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

    def join(self, cause: Draft, pages: Pages) -> None:
        """Makes a listing an echo. The story shows what it says beside its entries."""
        self.cause = cause
        cause.echo_on(self.url)
        for line in self.rest if self.is_new else ():
            if not pages.old_template.pages_with(line):
                cause.show(self.url, Edit("", line))
        if not is_later_page(page_key(self.url)):  # a tag's name, or a notice as short as "Recalled products"
            name = self.own_draft.name
            cause.show(self.url, Edit("", name) if self.is_new else Edit(name, ""))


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
        draft.is_back, draft.cause = (
            change.is_back,
            change.why_gone and f"{change.why_gone[0].upper()}{change.why_gone[1:]}.",
        )
        draft.why = OUT_OF_REACH if change.was_out_of_reach else ""
        key = page_key(url) if page_key(url) not in comings else url
        comings[key] = Coming(draft, is_new, *_listed(pages, layout, not is_new))
        texts[key] = {bare(line): length([line]) for line in layout.own_lines}
    _join_copies(pages, comings, texts)
    return comings


def _listed(pages: Pages, layout: Layout, as_it_was: bool) -> tuple[dict[str, list[str]], list[str]]:
    """The entries of a page that has nothing else of its own but a heading and a few words, and those words."""
    blocks, origin, family = layout.blocks, origin_of(layout.url), first_page(page_key(layout.url))
    own = [at for at, zone in enumerate(layout.zones) if zone is Zone.OWN and blocks[at].region is not Region.TITLE]
    listed = (entry for entry in layout.entries if _is_listed(pages, layout, entry))
    entries = {entry.key: [blocks[at].text for at in entry.lines] for entry in listed}
    if page_key(layout.url) in entries:  # a post whose heading links to itself
        return {}, []
    rest, words, source = 0, sum(map(length, entries.values())), None
    beside, first = [], pages.source(pages.first_of(page_key(layout.url)), as_it_was)
    for at in (at for at in own if at not in layout.entry_at):
        text = blocks[at].text
        keys = [key for link in blocks[at].links if pages.is_page(key := link_key(origin, link))]
        if keys and not (source or entries or first_page(keys[0]) == family):  # one entry alone makes no list
            entries[keys[0]], source = [], pages.source(keys[0].partition("#")[0], as_it_was)
        if source and source.covers(text):
            words += length([text])
        elif not (layout.common[at] or (keys and first_page(keys[0]) == family) or terms(text) in first.lines):
            rest += length([text]) + SHORT * (length([text]) >= _A_SENTENCE and not blocks[at].rank)
            beside += [] if blocks[at].rank else [text]
    return (entries, beside) if rest <= SHORT and words >= rest else ({}, [])


def _is_listed(pages: Pages, layout: Layout, entry: Entry) -> bool:
    """A listing's one entry may be marked as an aside, and then the page's content is taken to be elsewhere."""
    if layout.common[entry.lead] and not pages.is_page(entry.key):
        return False
    return layout.zones[entry.lead] is Zone.OWN or (
        layout.zones[entry.lead] is Zone.EDGE and layout.blocks[entry.lead].rank == 1
    )


def _join_copies(pages: Pages, comings: dict[str, Coming], texts: dict[str, dict[str, int]]) -> None:
    """A page that holds another's text under its name, as a print version or a review form does, is its echo."""
    by_name: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for key, coming in comings.items():
        alike = by_name[coming.draft.name, coming.is_new]
        for original in alike[:3]:
            shared = sum(size for line, size in texts[original].items() if line in texts[key])
            share = 0.7 if key.startswith(original) else 0.9
            if shared >= max(_LEAST_COPIED, share * sum(texts[original].values())) and not comings[original].draft.why:
                lines = [line for edit in coming.draft.edits for line in (edit.new or edit.old).split("\n")]
                coming.cause, coming.entries, comings[original].entries = comings[original].draft, {}, {}
                coming.draft.echo_on(coming.url)
                for line in lines if coming.is_new else ():
                    if bare(line) not in texts[original] and not pages.old_template.pages_with(line):
                        coming.draft.show(coming.url, Edit("", line))
                break
        else:
            alike.append(key)


def join_listings(pages: Pages, comings: dict[str, Coming], edited: dict[str, Draft], filed: dict[str, Draft]) -> None:
    """Makes an echo of a tag page, or a listing's last page, that came or went for the sake of an entry."""
    for key, coming in comings.items():
        is_a_page_of_it = is_later_page(key) and coming.entries and all(map(pages.is_page, coming.entries))
        if coming.is_subject and is_a_page_of_it and (cause := filed.get(first_page(key))):
            coming.join(cause, pages)
    _join_listings(pages, comings, {})
    for key, coming in comings.items():  # such as a very short post with a list of related ones
        if (
            coming.is_subject
            and not is_later_page(key)
            and not (len(coming.entries) == 1 and coming.entries.keys() <= edited.keys())
        ):
            coming.entries = {}
    _join_listings(pages, comings, edited)


def _join_listings(pages: Pages, comings: dict[str, Coming], edited: dict[str, Draft]) -> None:
    subjects = {key: each for key, each in comings.items() if not (each.entries or each.draft.why)}
    for key, listing in ((key, each) for key, each in comings.items() if each.entries and each.is_subject):
        targets = [entry.partition("#")[0] for entry in listing.entries]
        causes = [
            subjects[each].draft for each in targets if each in subjects and subjects[each].is_new == listing.is_new
        ]
        if is_later_page(key) and targets and all(map(pages.is_page, targets)):
            causes += (each.draft for each in subjects.values() if each.is_new == listing.is_new)
        if len(targets) == 1 and (edit := edited.get(targets[0])):  # with words of its own, it may be a short page
            causes += [edit] if not listing.rest or _links_to(pages, edit.url, key, not listing.is_new) else []
        if causes and all(map(pages.is_page, targets)):
            listing.join(causes[0], pages)


def _links_to(pages: Pages, url: str, key: str, as_it_was: bool) -> bool:
    blocks = pages.layout(url, as_it_was).blocks
    return any(link_key(origin_of(url), link) == key for block in blocks for link in block.links)
