"""Tells an answer that sends the reader back, as an action's does, from one that leads on to a page."""

import re
from collections.abc import Callable

from webmon.content.address import Address, may_be_an_id, reads
from webmon.content.urls import host_of, likeness, resolve
from webmon.crawl.links.families import kin_of
from webmon.detect.pages import Sample

_FOR_GOOD = (301, 308)  # a browser keeps these, so no action that is to work twice answers so
_STAY = (204, 205)  # a browser stays where it was
_A_NOTICE = 500  # characters; a longer page that refreshes is a page
_A_WORD = 60  # the same for one whose script leaves it
_BY_SCRIPT = re.compile(
    rb"""<script[^<>]*>[^<]{0,300}?(?:history\.(?:back\(|go\(-)|location(?:\.href|\.replace)?\s*[=(]\s*["']([^"']*))"""
)

DepthOf = Callable[[str], int | None]  # of a page that the run knows


def sent_back_to(samples: list[Sample], depth: int, depth_of: DepthOf) -> str | None:
    """Takes the answers to a link at this depth, hop by hop. Gives the address, which is empty if they name none."""
    for sample in samples:
        if sample.status in _STAY:
            return ""
        target = sample.forward or _leaves_for(sample)
        if target == "" or (target and _is_back(sample, target, depth, depth_of)):
            return target
    return None


def _leaves_for(sample: Sample) -> str | None:
    """Where a mere notice goes on to. It is empty for the page before."""
    document, capture = sample.document, sample.capture
    if not (document and capture) or document.size >= _A_NOTICE:
        return None
    if (
        not (sample.refresh or document.forward)
        and document.size < _A_WORD
        and (said := _BY_SCRIPT.search(capture.body))
    ):
        return resolve(sample.url, said[1].decode("latin-1")) if said[1] else ""
    return sample.refresh or document.forward


def _is_back(sample: Sample, url: str, depth: int, depth_of: DepthOf) -> bool:
    link, target = Address.parse(sample.url), Address.parse(url)
    if host_of(url) != host_of(sample.url) or likeness(url) == likeness(sample.url) or _continues(target, link):
        return False
    if link.has_an_object and kin_of(url, "").same[0] == kin_of(sample.url, "").same[0] and link.only_names_a_thing:
        return False  # as a ticket leads to the one that it was merged with
    is_above = _continues(link, target)
    if sample.status in _FOR_GOOD:
        return is_above and link.has_an_object
    # An action often adds parameters for its message.
    path, _, query = url.partition("?")
    pairs = query.split("&")
    fewer = (f"{path}?{'&'.join(pairs[:at] + rest)}" for at in range(len(pairs)) for rest in (pairs[at + 1 :], []))
    depths = [found for each in (url, path, *fewer) if (found := depth_of(each)) is not None]
    if link.has_an_object:
        drops_it = link.has_a_word_after_an_id and not target.has_an_object
        return is_above or bool(depths) or drops_it or _is_a_sibling(target, link)
    # With no object, it is as likely to be another name for a page.
    return (is_above or min(depths, default=depth) < depth) and not any(map(reads, link.segments[-1:]))


def _continues(longer: Address, shorter: Address) -> bool:
    return longer.segments[: len(shorter.segments)] == shorter.segments and {*shorter.parameters} <= {
        *longer.parameters
    }


def _is_a_sibling(target: Address, link: Address) -> bool:
    """As /tickets/13 is of /tickets/3/copy, which may have just made it."""
    pairs = zip(target.segments, link.segments, strict=False)
    return len(target.segments) < len(link.segments) and all(
        ours == theirs or (may_be_an_id(ours) and may_be_an_id(theirs)) for ours, theirs in pairs
    )
