"""Gives stories their pictures, and tells of the pages that look different for no reason that their text gives."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from webmon.content.picture import Look
from webmon.stories.headlines import story_of
from webmon.stories.story import Event, Kind, Story

_MOST_APART = 10  # with more kinds of change than this, they are taken to have one cause, such as a new font


def with_looks(stories: list[Story], looks: Mapping[str, tuple[str, Look]]) -> list[Story]:
    """`looks` has each page's title too."""
    pictured = [replace(story, look=_look_of(story, looks)) for story in stories]
    shown = {story.look.url for story in pictured if story.look and story.url and not story.minor}
    shown.update(url for story in stories if story.kind is Kind.REDESIGN for url in story.also)
    alike: dict[str, list[str]] = defaultdict(list)
    for url in sorted(looks, key=lambda url: (len(url), url)):
        if looks[url][1].likeness and url not in shown:
            alike[looks[url][1].likeness].append(url)
    groups = list(alike.values())
    groups = groups if len(groups) <= _MOST_APART else [[url for group in groups for url in group]]
    return sorted([*pictured, *(_story(urls, looks) for urls in groups)], key=lambda story: story.minor)


def _look_of(story: Story, looks: Mapping[str, tuple[str, Look]]) -> Look | None:
    return next((looks[url][1] for url in ([story.url] if story.url else story.also) if url in looks), None)


def _story(urls: list[str], looks: Mapping[str, tuple[str, Look]]) -> Story:
    title, look = looks[urls[0]]
    event = Event(Kind.APPEARANCE, "" if urls[1:] else urls[0], title or urls[0], also=tuple(urls) if urls[1:] else ())
    return replace(story_of(event), look=look)
