"""Checks what the rules have claimed for a story, and shows in it whatever no evidence covers.

A rule only says which story a part belongs to. Whether its words may go unprinted is decided here.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

from webmon.content.blocks import TARGET
from webmon.content.urls import link_key, origin_of, page_key
from webmon.diff.edits import Edit
from webmon.diff.listings import Way
from webmon.diff.words import in_target
from webmon.stories.addresses import is_same_thing
from webmon.stories.drafts import Draft
from webmon.stories.new_and_gone import Coming
from webmon.stories.pages import EditedPage, Pages
from webmon.stories.paging import first_page, is_a_pager
from webmon.stories.parts import Part
from webmon.stories.quoting import is_quotation
from webmon.stories.wording import SHORT, Source, bare, length, plain, terms

_MOST_SOURCES = 4  # pages that one line may quote
_Swap = tuple[str, str]


class Audit:
    """`moved` gives a page's `page_key` as it is now, and `were` as it was."""

    def __init__(
        self,
        pages: Pages,
        edited: list[EditedPage],
        comings: dict[str, Coming],
        moved: Callable[[str], str],
        were: Callable[[str], str],
    ) -> None:
        self._pages, self._edited, self._moved, self._were = pages, edited, moved, were
        self._swaps_of = lru_cache(maxsize=None)(lambda story: {swap for edit in story.edits for swap in _swaps(edit)})
        self._lines_of = lru_cache(maxsize=None)(lambda story: {_as_lines(edit) for edit in story.edits})
        self._listed: set[tuple[bool, str, str]] = set()  # whether it came, its entry or listing, and the line
        # By listing: the entries that came, or went.
        self._turnover: dict[tuple[str, bool], set[str]] = defaultdict(set)
        self._with_news = {*comings, *(page.key for page in edited if page.draft.edits)}
        for page in edited:
            for part in page.leaves:
                for came, lines in ((True, part.added), (False, part.removed)):
                    self._listed.update((came, part.entry or page.family, line) for line in lines)
                if part.is_content and part.way in (Way.JOINED, Way.LEFT) and not part.has_shifted:
                    self._turnover[page.family, part.way is Way.JOINED].add(part.entry)
        for key, coming in comings.items():
            self._listed.update(
                (coming.is_new, entry, line) for entry, lines in coming.entries.items() for line in lines
            )
            self._turnover[first_page(key), coming.is_new].update(coming.entries)

    def show_what_is_left(self, is_design: Callable[[EditedPage, Part, Edit], bool]) -> None:
        """The stories must have their own edits by now. `is_design` says what came or went with a new design."""
        for page in self._edited:
            own = {line for part in page.open_parts for line in part.added}
            refilled = {part.listing for part in page.leaves if part.way is Way.JOINED}
            for part, story in ((part, part.story) for part in page.leaves if part.story):
                if part.way is Way.LEFT and part.at_edge and part.listing in refilled:
                    continue  # it left its listing's end as another joined
                for edit in part.edits:
                    is_told = _as_lines(edit) in self._lines_of(story) or (not edit.old and edit.new in own)
                    if not (is_told or self._is_covered(page, part, story, edit) or is_design(page, part, edit)):
                        story.show(page.url, edit)

    def _is_covered(self, page: EditedPage, part: Part, story: Draft, edit: Edit) -> bool:
        if edit.moved and not edit.swaps:
            return bool(part.entry)
        lines = [
            (came, line) for came, side in ((False, edit.old), (True, edit.new)) for line in side.split("\n") if line
        ]
        if all(is_a_pager(line, origin_of(page.url), page.family) for _, line in lines):
            return True
        if edit.swaps and self._relinks_alike(page, story, edit) and self._are_swaps_covered(page, part, story, edit):
            return True
        if all((not came, part.entry or page.family, line) in self._listed for came, line in lines):
            return True  # it stands elsewhere in its listing
        return self._is_quoted(page, part, story, lines)

    def _are_swaps_covered(self, page: EditedPage, part: Part, story: Draft, edit: Edit) -> bool:
        told = self._swaps_of(story)
        words = [swap for swap in _swaps(edit) if "<" not in swap[0][:1] + swap[1][:1]]
        return all(swap in told or swap[0] == swap[1] or self._is_a_count(page, part, story, swap) for swap in words)

    def _relinks_alike(self, page: EditedPage, story: Draft, edit: Edit) -> bool:
        """Whether each changed link leads to the same thing, follows a moved page, or changed in the story too."""
        origin, told = origin_of(page.url), self._swaps_of(story)
        return all(
            (was, now) in told
            or (was and now and is_same_thing(was[1:-1], now[1:-1]))
            or (was and now and self._moved(link_key(origin, was[1:-1])) == link_key(origin, now[1:-1]) != "")
            for was, now in _relinkings(edit)
        )

    def _is_a_count(self, page: EditedPage, part: Part, story: Draft, swap: _Swap) -> bool:
        """It moved by no more than its own listing gained or lost. The story's page may say so by linking that."""
        if not (swap[0].isdecimal() and swap[1].isdecimal() and len(swap[0] + swap[1]) < 20):
            return False
        step, listing = int(swap[1]) - int(swap[0]), first_page(part.target) if part.entry else page.family
        is_filed_there = part.target in self._source(page_key(story.url), step > 0).keys(origin_of(story.url))
        return abs(step) <= max(len(self._turnover.get((listing, step > 0), ())), is_filed_there)

    def _is_quoted(self, page: EditedPage, part: Part, story: Draft, lines: list[tuple[bool, str]]) -> bool:
        """Each line quotes a page unbroken, as that was or is. If one replaces another, the page did so too."""
        origin = origin_of(page.url)
        linked = (link_key(origin, each[1:-1]).partition("#")[0] for _, line in lines for each in TARGET.findall(line))
        keys = (key for key in (part.target, page_key(story.url), *part.beside, *linked) if key != page.key)
        sources = list(dict.fromkeys(filter(self._pages.is_page, keys)))[:_MOST_SOURCES]

        is_replaced = len({came for came, _ in lines}) > 1
        is_cut_anew = length(line for _, line in lines) > 2 * SHORT
        # With the listing's labels, any one word of the page would make a short line's "quotation".
        labels = () if is_replaced and not is_cut_anew else page.labels.difference(terms(story.name))

        def quotes(line: str, is_now: bool) -> bool:
            return is_quotation(line, [self._source(key, is_now) for key in sources], labels)

        if not all(quotes(line, came) or self._is_a_label(line) for came, line in lines):
            return False
        if is_replaced:
            return is_cut_anew or not all(quotes(line, not came) for came, line in lines)
        # An entry that goes while its page stays as it was has been taken out by someone.
        return lines[0][0] or part.target in ("", page_key(story.old_url)) or part.target in self._with_news

    def _is_a_label(self, line: str) -> bool:
        """Such as "Next post", which other pages say all along."""
        old, new = self._pages.old_template, self._pages.new_template
        return "<" not in line and len(terms(line)) <= 3 and old.pages_saying(line) > 1 < new.pages_saying(line)

    def _source(self, key: str, is_now: bool) -> Source:
        return self._pages.own_source(key if is_now else self._were(key), not is_now)


def _as_lines(edit: Edit) -> tuple[str, str]:
    return edit.old, edit.new


def _swaps(edit: Edit) -> Iterable[_Swap]:
    """Of words, in plain typography, and of targets."""
    words = (swap for swap in edit.swaps if not (in_target(edit.old, swap.old) and in_target(edit.new, swap.new)))
    return [
        *((plain(bare(swap.old.of(edit.old))), plain(bare(swap.new.of(edit.new)))) for swap in words),
        *_relinkings(edit),
    ]


def _relinkings(edit: Edit) -> list[_Swap]:
    """Less those that were set aside as noise. A link that came or went has an empty other side."""
    old, new = TARGET.findall(edit.old), TARGET.findall(edit.new)
    if not any(
        in_target(edit.old, swap.old)
        or in_target(edit.new, swap.new)
        or "<" in swap.old.of(edit.old) + swap.new.of(edit.new)
        for swap in edit.swaps
    ):
        return []
    if len(old) == len(new):
        return [(was, now) for was, now in zip(old, new, strict=True) if was != now]
    return [(was, "") for was in old if was not in new] + [("", now) for now in new if now not in old]
