"""Stories for a run that has none of its own: one of another spider's items, or one that an older webmon stored."""

from webmon.content.document import Document
from webmon.detect.pages import Change
from webmon.detect.sitewide import Findings
from webmon.diff.edits import Edit
from webmon.stories.headlines import story_of
from webmon.stories.story import Event, Kind, Story

_KINDS = {Change.NEW.value: Kind.NEW, Change.CHANGED.value: Kind.EDITED, Change.GONE.value: Kind.GONE}


def page_story(url: str, change: str, title: str, edits: list[Edit], findings: Findings) -> Story:
    return story_of(Event(_KINDS[change], url, title or url), findings.own_edits(url, title, edits) or edits)


def awaited_story(url: str, document: Document) -> Story:
    """For a start page that was not there when its watch began."""
    return story_of(Event(Kind.NEW, url, document.title or url), [Edit("", "\n".join(document.lines))])


def sitewide_stories(findings: Findings) -> list[Story]:
    return [story_of(Event(Kind.SITEWIDE, also=tuple(each.urls)), each.edits) for each in findings.sitewide]
