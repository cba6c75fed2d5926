"""Folds the same edit on many pages into one entry."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from webmon.diff.edits import Edit
from webmon.diff.places import Signer

SITEWIDE_PAGES = 5


@dataclass(frozen=True)
class SitewideChange:
    edits: list[Edit]  # as they read on the first page that shows them alone
    urls: list[str]
    signatures: list[str] = field(default_factory=list)


class Tally:
    """Counts the pages on which each edit stands beside the same line."""

    def __init__(self) -> None:
        self._pages: Counter[tuple[str, str]] = Counter()
        self.sitewide: set[str] = set()

    def add(self, signer: Signer, edits: Iterable[Edit]) -> None:
        keys = {(each, side) for edit in edits for each in signer.signatures(edit) for side in signer.neighbours(edit)}
        self._pages.update(keys)
        self.sitewide |= {key[0] for key in keys if self._pages[key] >= SITEWIDE_PAGES}


def fold(pages: Mapping[str, tuple[str, list[Edit]]]) -> tuple[list[SitewideChange], dict[str, list[Edit]]]:
    """Takes each URL's title and edits. Gives the site-wide changes, and each URL's own edits."""
    if len(pages) < SITEWIDE_PAGES:
        return [], {url: edits for url, (_, edits) in pages.items()}
    tally = Tally()
    signers = {url: Signer(url, title) for url, (title, _) in pages.items()}
    for url, (_, edits) in pages.items():
        tally.add(signers[url], edits)

    own: dict[str, list[Edit]] = {url: [] for url in pages}
    urls: dict[str, dict[str, None]] = defaultdict(dict)
    examples: dict[str, tuple[bool, Edit]] = {}
    for url in sorted(pages):
        for edit in pages[url][1]:
            signatures = signers[url].signatures(edit)
            mixed = not tally.sitewide.issuperset(signatures)
            if mixed:
                own[url].append(edit)
            for signature in signatures:
                if signature in tally.sitewide:
                    urls[signature][url] = None
                    if signature not in examples or examples[signature][0] > mixed:
                        examples[signature] = mixed, edit

    entries: dict[tuple[str, ...], dict[tuple[str, str], Edit]] = defaultdict(dict)
    named: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for signature, hit in urls.items():
        named[tuple(hit)].append(signature)
        edit = examples[signature][1]
        entries[tuple(hit)].setdefault((edit.old, edit.new), edit)
    changes = [SitewideChange(list(edits.values()), list(hit), named[hit]) for hit, edits in entries.items()]
    return sorted(changes, key=lambda change: -len(change.urls)), own
