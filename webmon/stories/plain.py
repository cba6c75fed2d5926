"""Stories for a run that has none of its own: one of another spider's items, or one that an older webmon stored."""

from webmon.content.document import Document
from webmon.detect.pages import Change
from webmon.detect.sitewide import Findings
from webmon.diff.edits import Edit
from webmon.stories.drafts import Draft
from webmon.stories.headlines import headline_of
from webmon.stories.story import Kind, Story

_KINDS = {Change.NEW.value: Kind.NEW, Change.CHANGED.value: Kind.EDITED, Change.GONE.value: Kind.GONE}


def page_story(url: str, change: str, title: str, edits: list[Edit], findings: Findings) -> Story:
    return _story(Draft(_KINDS[change], url, title or url, edits=findings.own_edits(url, title, edits) or edits))


def awaited_story(url: str, document: Document) -> Story:
    """For a start page that was not there when its watch began."""
    return _story(Draft(Kind.NEW, url, document.title or url, edits=[Edit("", "\n".join(document.lines))]))


def sitewide_stories(findings: Findings) -> list[Story]:
    return [
        _story(Draft(Kind.SITEWIDE, edits=each.edits, also=dict.fromkeys(each.urls, True)))
        for each in findings.sitewide
    ]


def _story(draft: Draft) -> Story:
    return Story(draft.kind, headline_of(draft), draft.url, edits=draft.edits, also=list(draft.also))
