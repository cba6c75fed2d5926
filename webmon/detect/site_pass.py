"""The one pass over a run's changes. Its findings are stored, and every report, message and screen reads them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from webmon.detect.sitewide import SitewideChange, fold
from webmon.diff.edits import Edit
from webmon.diff.places import Signer


@dataclass(frozen=True)
class Findings:
    sitewide: list[SitewideChange] = field(default_factory=list)

    def own_edits(self, url: str, title: str, edits: list[Edit]) -> list[Edit]:
        """A changed page's edits, less those that a site-wide change tells in full."""
        if url not in self._folded_pages:
            return edits
        signer = Signer(url, title)
        return [edit for edit in edits if edit.rule or not self._signatures.issuperset(signer.signatures(edit))]

    def about(self, urls: Collection[str]) -> "Findings":
        """Gives the findings as they concern a reader who follows only these pages."""
        narrowed = (replace(change, urls=[url for url in change.urls if url in urls]) for change in self.sitewide)
        return Findings([change for change in narrowed if change.urls])

    @cached_property
    def _folded_pages(self) -> set[str]:
        return {url for change in self.sitewide for url in change.urls}

    @cached_property
    def _signatures(self) -> set[str]:
        return {signature for change in self.sitewide for signature in change.signatures}


def site_pass(changed: Mapping[str, tuple[str, list[Edit]]]) -> tuple[Findings, set[str]]:
    """Takes each changed page's title and edits. Also gives the pages whose steady edits are all site-wide."""
    steady = {url: (title, [edit for edit in edits if not edit.rule]) for url, (title, edits) in changed.items()}
    sitewide, own = fold(steady)
    return Findings(sitewide), {url for url, (_, edits) in steady.items() if edits and not own[url]}
