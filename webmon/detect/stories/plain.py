"""Stories for a run that has none of its own: one of another spider's items, or one that an older webmon stored."""

from collections.abc import Iterable

from webmon.detect.pages import Change
from webmon.detect.sitewide import Findings
from webmon.detect.stories.drafts import Draft
from webmon.detect.stories.headlines import headline_of
from webmon.detect.stories.story import Kind, Story
from webmon.diff.edits import Edit

_KINDS = {Change.NEW.value: Kind.NEW, Change.CHANGED.value: Kind.EDITED, Change.GONE.value: Kind.GONE}


def plain_stories(pages: Iterable[tuple[str, str, str, list[Edit]]], findings: Findings) -> list[Story]:
    """Takes each page's address, verdict, title and edits. Every one is news."""
    drafts = [
        Draft(_KINDS[change], url, title or url, edits=own)
        for url, change, title, edits in pages
        if change in _KINDS and ((own := findings.own_edits(url, title, edits)) or not edits)
    ]
    drafts += (
        Draft(Kind.SITEWIDE, edits=each.edits, also=dict.fromkeys(each.urls, True)) for each in findings.sitewide
    )
    return [
        Story(draft.kind, headline_of(draft), draft.url, edits=draft.edits, also=list(draft.also))
        for draft in sorted(drafts, key=lambda draft: list(Kind).index(draft.kind))
    ]
