"""Gathers a run's edited pages. Those that add nothing to others are kept by their addresses alone."""

from collections import defaultdict
from math import ceil

from webmon.diff.places import Signer, short_hash
from webmon.stories.cutting import Cutter
from webmon.stories.inputs import PageChange
from webmon.stories.pages import EditedPage, Pages
from webmon.stories.rules.redesign import Restyled
from webmon.stories.template import can_be_laid_out

_WITNESSES = 5
_SAMPLE = 200  # pages from which a large site's new design is learnt


def shape_of(change: PageChange) -> str:
    """Equal for pages with the very same edits."""
    assert change.new
    signer = Signer(change.url, change.new.title)
    signatures = (each for edit in change.edits for each in signer.signatures(edit))
    return short_hash(*signatures) if can_be_laid_out(change.new) else change.url


def gather(pages: Pages, cutter: Cutter, shapes: dict[str, str]) -> tuple[list[EditedPage], Restyled]:
    """`shapes` has each page's, in the order of their addresses."""
    alike: dict[str, list[str]] = defaultdict(list)
    for url, shape in shapes.items():
        alike[shape].append(url)
    crowds = [urls for urls in alike.values() if len(urls) > _WITNESSES]
    witnesses = [url for urls in crowds[:_SAMPLE] for url in urls[:_WITNESSES]]
    cut = {page.url: page for page in cutter.edited_pages(map(pages.change, witnesses))}
    twins: set[str] = set()
    for urls in crowds[:_SAMPLE]:
        if all(_stands_for_others(cut[url]) for url in urls[:_WITNESSES]):
            cut[urls[0]].twins = urls[_WITNESSES:]
            twins.update(urls[_WITNESSES:])
    rest = [url for url in shapes if url not in cut and url not in twins]
    sample = rest[:: ceil(len(rest) / _SAMPLE)] if len(rest) > 2 * _SAMPLE else rest
    cut |= {page.url: page for page in cutter.edited_pages(map(pages.change, sample))}
    restyled = Restyled(pages, [cut[url] for url in sample], len(rest), len(twins))
    later = cutter.edited_pages(pages.change(url) for url in rest if url not in cut)
    cut |= {page.url: page for page in later if not restyled.takes(page)}
    return [cut[url] for url in sorted(cut)], restyled


def _stands_for_others(page: EditedPage) -> bool:
    return not (page.draft.forward or page.is_picked or any(part.is_content for part in page.parts))
