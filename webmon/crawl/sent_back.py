"""Tells an answer that sends the reader back, as an action's does, from one that leads on to a page."""

from collections.abc import Callable

from webmon.content.address import Address, may_be_an_id, reads
from webmon.content.urls import host_of, likeness
from webmon.detect.pages import Sample

_FOR_GOOD = (301, 308)  # a browser keeps these, so no action that is to work twice answers so
_STAY = (204, 205)  # a browser stays where it was
_A_NOTICE = 500  # characters; a longer page that refreshes is a page

DepthOf = Callable[[str], int | None]  # of a page that the run knows


def sent_back_to(samples: list[Sample], depth: int, depth_of: DepthOf) -> str | None:
    """Takes the answers to a link at this depth, hop by hop. Gives the address, which is empty if they name none."""
    for sample in samples:
        if sample.status in _STAY:
            return ""
        is_a_notice = sample.document is not None and sample.document.size < _A_NOTICE
        target = sample.forward or (sample.document and is_a_notice and (sample.refresh or sample.document.forward))
        if target and _is_back(sample, target, depth, depth_of):
            return target
    return None


def _is_back(sample: Sample, url: str, depth: int, depth_of: DepthOf) -> bool:
    link, target = Address.parse(sample.url), Address.parse(url)
    if host_of(url) != host_of(sample.url) or likeness(url) == likeness(sample.url) or _continues(target, link):
        return False
    is_above = _continues(link, target)
    if sample.status in _FOR_GOOD:
        return is_above and link.has_an_object
    # An action often adds a parameter for its message.
    path, _, query = url.partition("?")
    pairs = query.split("&")
    less_one = (f"{path}?{'&'.join(pairs[:at] + pairs[at + 1 :])}" for at in range(len(pairs)))
    depths = [found for each in (url, path, *less_one) if (found := depth_of(each)) is not None]
    if link.has_an_object:
        return is_above or bool(depths) or _is_a_sibling(target, link)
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
