"""Makes one story of a technical change that is on several pages."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from webmon.content.technical import DESCRIPTION
from webmon.diff.edits import Edit
from webmon.stories.headlines import story_of
from webmon.stories.story import Event, Kind, Story

_MOST_SHOWN = 50  # edits


def shared_stories(by_page: Mapping[str, list[Edit]]) -> tuple[list[Story], dict[str, list[Edit]]]:
    """Takes each page's technical edits. Also gives, by page, those that the stories tell."""
    groups: dict[str, list[Edit]] = defaultdict(list)
    for edit in (replace(each, page=url) for url in sorted(by_page) for each in by_page[url]):
        line = edit.new or edit.old
        name = line.partition(": ")[0]
        # A page's description is its own, unless several pages now have the same, or none.
        groups[f"{name} {edit.new}" if name == DESCRIPTION else name].append(edit)
    by_pages: dict[tuple[str, ...], list[Edit]] = defaultdict(list)
    for edits in groups.values():
        if (urls := tuple(dict.fromkeys(edit.page for edit in edits)))[1:]:
            by_pages[urls] += edits
    told: dict[str, list[Edit]] = defaultdict(list)
    stories = []
    for urls, edits in by_pages.items():
        for edit in edits:
            told[edit.page].append(replace(edit, page=""))
        distinct = list({(edit.old, edit.new): edit for edit in edits[::-1]}.values())[::-1][:_MOST_SHOWN]
        stories.append(story_of(Event(Kind.SITEWIDE, also=urls), distinct))
    return stories, told
