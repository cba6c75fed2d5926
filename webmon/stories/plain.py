"""Stories for a run that is told page by page: one of another spider's items, or one that an older webmon stored."""

from collections.abc import Iterable

from webmon.content.document import Document
from webmon.detect.pages import Change
from webmon.detect.sitewide import fold
from webmon.diff.edits import Edit
from webmon.stories.headlines import story_of
from webmon.stories.story import Event, Kind, Story

_KINDS = {Change.NEW.value: Kind.NEW, Change.CHANGED.value: Kind.EDITED, Change.GONE.value: Kind.GONE}


def plain_stories(pages: Iterable[tuple[str, str, str, list[Edit]]]) -> list[Story]:
    """Takes each page's address, change, title and edits. The same edit on many pages is one story, which comes last."""
    every = sorted(pages, key=lambda page: ([*_KINDS].index(page[1]), page[0]))
    shared, own = fold(
        {url: (title, edits) for url, change, title, edits in every if change == Change.CHANGED and edits}
    )
    return [
        *(
            story_of(Event(_KINDS[change], url, title or url), own.get(url, edits))
            for url, change, title, edits in every
            if own.get(url) != []
        ),
        *(story_of(Event(Kind.SITEWIDE, also=tuple(each.urls)), each.edits) for each in shared),
    ]


def awaited_story(url: str, document: Document) -> Story:
    """For a start page that was not there when its watch began."""
    return story_of(Event(Kind.NEW, url, document.title or url), [Edit("", "\n".join(document.lines))])
