"""Finds the pages that moved: what stood at one address now stands at another."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from rapidfuzz import fuzz

from webmon.content.urls import page_key
from webmon.stories.pages import Pages
from webmon.stories.wording import SHORT, bare, length

_MOST_HOLDERS = 5  # a line that more new pages have tells nothing
_COMPARED = 5_000  # characters


class _Text:
    def __init__(self, pages: Pages, url: str, as_it_was: bool) -> None:
        layout = pages.layout(url, as_it_was)
        self.name, self.is_opaque = layout.name, layout.document.opaque_size is not None
        own = layout.own_lines
        # Links to other pages may be drawn anew, so they count only on a page that has little else.
        unlinked = [line for line in own if "<" not in line or length([line]) > SHORT]
        self.lines = {
            bare(line) or line: max(1, length([line])) for line in (unlinked if length(unlinked) > SHORT else own)
        }
        self.boilerplate = {
            line
            for line in self.lines
            if (pages.new_template if as_it_was else pages.old_template).pages_with(line) > 2
        }

    def likeness(self, other: "_Text") -> tuple[float, float]:
        """The share of the words that stand in equal lines, and the likeness of the whole, both from 0 to 1."""
        mine, theirs = (
            {line: size for line, size in each.lines.items() if line not in self.boilerplate | other.boilerplate}
            or each.lines
            for each in (self, other)
        )
        equal = sum(size for line, size in mine.items() if line in theirs) / max(
            1, sum(mine.values()), sum(theirs.values())
        )
        return equal, fuzz.ratio(" ".join(mine)[:_COMPARED], " ".join(theirs)[:_COMPARED]) / 100


def _is_a_stub(pages: Pages, url: str) -> bool:
    return pages.layout(url).is_a_stub_of(pages.layout(url, True))


def find_moves(pages: Pages, new: Iterable[str], left: Iterable[str]) -> dict[str, str]:
    """Gives the new address by the old. `left` are the pages that are gone, or redirect, or show another page or a notice."""
    arrivals = {url: _Text(pages, url, False) for url in new}
    by_key = {page_key(url): url for url in arrivals}
    holders: dict[str, list[str]] = defaultdict(list)
    for url, text in arrivals.items():
        for line in {*text.lines, text.name}:
            holders[line].append(url)

    def labels(url: str, as_it_was: bool) -> set[str]:
        return pages.link_labels.get((url, as_it_was), set())

    def candidates(url: str) -> Iterator[tuple[float, str, str]]:
        was, now = _Text(pages, url, True), pages.change(url).new
        led_to = by_key.get(page_key(now.forward)) if now and now.forward else None
        sharing = Counter(
            each
            for line in {*was.lines, was.name}
            if len(holders.get(line, ())) <= _MOST_HOLDERS
            for each in holders.get(line, ())
        )
        for other in (
            [led_to] if led_to else [] if now and now.forward else [each for each, _ in sharing.most_common(3)]
        ):
            equal, alike = was.likeness(arrivals[other])
            if led_to:
                is_same = alike >= 0.6 or equal >= 0.3 or was.name == arrivals[other].name
            else:
                is_linked_alike = not labels(url, True).isdisjoint(labels(other, False))
                is_named_alike = was.name == arrivals[other].name
                is_same = equal >= (0.7 if is_linked_alike or is_named_alike else 1)
                is_same |= is_named_alike and alike >= 0.7 and not was.is_opaque
            if now and not now.forward:  # as a wiki's old title shows the article under its new one
                is_same &= _is_a_stub(pages, url) or _Text(pages, url, False).likeness(arrivals[other])[0] >= 0.8
            if is_same:
                yield 2 * bool(led_to) + equal + alike, url, other

    moves: dict[str, str] = {}
    taken: set[str] = set()
    for _, old, arrived in sorted((each for url in left for each in candidates(url)) if arrivals else (), reverse=True):
        if old not in moves and arrived not in taken:
            moves[old] = arrived
            taken.add(arrived)
    return moves
