"""Words the list of the links that a run passed over."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from webmon.content.reasons import Passed
from webmon.content.urls import origin_of
from webmon.report.styled import Line
from webmon.store.rows import PassedLink

_NAMED = 12  # menu links in a message
_BY_ALLOWING = "--allow-actions REGEX follows those that match."


class Wording(NamedTuple):
    one: str
    several: str
    way_back: str = ""


KINDS: dict[str, Wording] = {
    Passed.ACTION: Wording("link that may act", "links that may act", _BY_ALLOWING),
    Passed.NOFOLLOW: Wording("link marked nofollow", "links marked nofollow", _BY_ALLOWING),
    Passed.VIEW: Wording(
        "view of another page", "views of other pages", "--allow REGEX follows only addresses that match, views too."
    ),
    Passed.ROBOTS: Wording("link that robots.txt bars", "links that robots.txt bars"),
    Passed.TRAP: Wording("address that keeps growing", "addresses that keep growing"),
}


def summary_line(passed: list[PassedLink]) -> str:
    counts = Counter(link.why for link in passed)
    kinds = ", ".join(f"{counts[why]:,} {names[counts[why] > 1]}" for why, names in KINDS.items() if counts[why])
    return f"Passed over {kinds}. See: webmon report --passed-over"


def in_order(passed: list[PassedLink]) -> list[PassedLink]:
    """By kind, and within one those in menus first, since they are the likeliest to be pages."""
    return sorted(passed, key=lambda link: ([*KINDS].index(link.why), not link.in_menu))


def in_menus(passed: list[PassedLink]) -> list[PassedLink]:
    """One for each label, since every page of a wiki has its own "Edit"."""
    first: dict[str, PassedLink] = {}
    for link in in_order([link for link in passed if link.in_menu]):
        first.setdefault(link.label or link.url, link)
    return list(first.values())


def menu_line(menu: list[PassedLink]) -> str:
    """It has no whole address, which a chat or a mail filter would request to make its preview."""
    names = [f"“{link.label}”" if link.label else link.url.removeprefix(origin_of(link.url)) for link in menu]
    more = f" and {len(names) - _NAMED:,} more" if names[_NAMED:] else ""
    return f"Not followed, though they stand in the site's menus: {', '.join(names[:_NAMED])}{more}."


def listing(passed: list[PassedLink]) -> Iterator[Line]:
    if not passed:
        yield [("No link was passed over.", "")]
    for why, (_, name, way_back) in KINDS.items():
        if links := in_order([link for link in passed if link.why == why]):
            yield [(f"{name.capitalize()}: {len(links):,}.", "bold"), (f" {way_back}".rstrip(), "dim")]
        for link in links:
            label, said = link.label and f"  “{link.label}”", ["in a menu"] * link.in_menu + [link.reason]
            remark = "; ".join(filter(None, said))
            yield [(f"  {link.url}", ""), (label, "bold"), (remark and f"  ({remark})", "dim")]
