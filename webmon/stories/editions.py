"""Finds the documents that have a new edition: a link keeps its label, and leads to another file."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from webmon.content.address import is_document
from webmon.content.document import Document
from webmon.stories.site import Pages


def new_editions(pages: Pages, new: Collection[str]) -> Iterator[tuple[str, str, bool]]:
    """The old address, the new one, and whether no other link on the page has that label."""
    if not any(map(is_document, new)):
        return
    for change in map(pages.change, sorted(pages.changed)):
        if change.old and change.new:
            before, now = _by_label(change.old), _by_label(change.new)
            for label in sorted(before.keys() & now.keys()):
                left, came = before[label].difference(change.new.labels), now[label].difference(change.old.labels)
                for old_url in (url for url in left if len(left) == len(came) == 1 and pages.is_watched(url)):
                    yield from ((old_url, url, len(now[label]) == 1) for url in came if url in new)


def _by_label(document: Document) -> dict[str, set[str]]:
    found = defaultdict(set)
    for url, label in document.labels.items():
        if is_document(url):
            found[label].add(url)
    return found
