"""Picks from a run what meets a subscriber's conditions, and has the stories lead with it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from webmon.content.values.reading import how_it_changed, reading_of_text
from webmon.detect.page_values import value_name
from webmon.diff.edits import Edit
from webmon.diff.words import swaps
from webmon.notify.conditions import Condition
from webmon.store.history.readings import ValueChange
from webmon.stories.story import Kind, Story


def meeting(conditions: list[Condition], changes: Iterable[ValueChange]) -> list[ValueChange]:
    return [
        each
        for each in changes
        if any(wanted.is_met_by(each.name, each.before, each.reading, each.numbers) for wanted in conditions)
    ]


def across_moves(changes: list[ValueChange], stories: list[Story]) -> Iterator[ValueChange]:
    """A page that moved takes its values along, so they are not new."""
    moved = {story.url: story for story in stories if story.kind is Kind.MOVED}
    for change in changes:
        if change.before or change.url not in moved:
            yield change
            continue
        for edit in (edit for edit in moved[change.url].edits if value_name(edit) == change.name and not edit.page):
            yield replace(change, before=reading_of_text(edit.old.partition(": ")[2]))


def less_echoes(changes: list[ValueChange], stories: list[Story]) -> list[ValueChange]:
    """A listing or a copy may repeat a product's value. The product's own story then has it."""
    names = {each.name for each in changes}
    told = {(story.url, name) for story in stories for name in names if _has_value(story, name)}
    echoed = {(url, name) for story in stories for name in names if (story.url, name) in told for url in story.also}
    return [each for each in changes if (each.url, each.name) in told or (each.url, each.name) not in echoed]


def _has_value(story: Story, name: str) -> bool:
    own = (side for edit in story.edits if story.url and not edit.page for side in (edit.old, edit.new))
    return any(f"\n{name}: " in f"\n{side}" for side in own)


def met_already(conditions: list[Condition], current: Iterable[ValueChange]) -> list[ValueChange]:
    """The readings that meet a comparison as they stand, less those of a page's copies."""
    met = meeting(
        [each for each in conditions if each.verb != "becomes"], (replace(each, before=None) for each in current)
    )
    return list({(each.page or each.url, each.name, each.reading): each for each in reversed(met)}.values())[::-1]


def sentence(changes: list[ValueChange], page: str = "") -> str:
    """For values of one page."""
    said = "; ".join(how_it_changed(each.name, each.before, each.reading) for each in changes)
    return f"{page or changes[0].page or changes[0].url}: {said}"


def stories_for(conditions: list[Condition], met: list[ValueChange], stories: list[Story]) -> list[Story]:
    """First one for each page with a reading that is `met`, and then the stories that meet a condition themselves."""
    by_page: dict[str, list[ValueChange]] = defaultdict(list)
    for each in met:
        by_page[each.url].append(each)
    own = {story.url: story for story in stories if story.url in by_page and not story.minor}
    led = [
        replace(own[url], headline=sentence(changes, own[url].name))
        if url in own
        else Story(Kind.EDITED, sentence(changes), url, edits=list(map(_edit, changes)))
        for url, changes in by_page.items()
    ]
    others = (story for story in stories if own.get(story.url) is not story)
    return led + [story for story in others if any(each.is_met_by_story(story) for each in conditions)]


def _edit(change: ValueChange) -> Edit:
    old, new = (f"{change.name}: {each.text}" if each else "" for each in (change.before, change.reading))
    return Edit(old, new, swaps=swaps(old, new) if old else [], is_field=True)
