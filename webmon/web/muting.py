"""Works out the place that "Ignore this" mutes, and carries it in a form until that is saved."""

from dataclasses import replace
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from webmon.diff.edits import Edit
from webmon.diff.places import edit_key
from webmon.diff.spots import Page, Spot, follow
from webmon.errors import WebmonError
from webmon.report.page import PageHistory
from webmon.report.rows import shortened
from webmon.stories.story import Story
from webmon.stories.wording import bare


class Place(NamedTuple):
    url: str  # empty for every page
    words: str
    spot: Spot


_PLACES = TypeAdapter(list[Place])


def place_of(history: PageHistory, run_id: int, stories: list[Story], key: str, line: int | None) -> Place | None:
    """`key` names an edit of the page in that run, and `line` tells it from others like it. None if there is none."""
    url, record = history.url, history.records.get(run_id)
    shared = [edit for story in stories if not story.url and url in story.also for edit in story.edits]
    told = [edit for story in stories for edit in story.edits if (edit.page or story.url) == url]
    edits = [edit for edit in (*told, *(record.edits if record else ())) if edit_key(edit) == key and not edit.is_field]
    if not edits:
        return None
    edit = next((each for each in edits if each.new_at == line), edits[0])
    is_everywhere = key in map(edit_key, shared)
    return place_at(url, _as_it_now_is(history, run_id, edit, is_everywhere), edit.new or edit.old)


def place_at(url: str, spot: Spot, said: str = "") -> Place:
    near = "" if spot.is_everywhere or not spot.owner else f", beside “{shortened(bare(spot.owner), 50)}”"
    what, where = shortened(bare(said or spot.text) or said or spot.text, 80), url * (not spot.is_everywhere)
    return Place(where, f"The line that said “{what}”{near}, on {where or 'every page'}", spot)


def written(places: list[Place]) -> str:
    return _PLACES.dump_json(places).decode()


def places_in(field: str) -> list[Place]:
    try:
        return _PLACES.validate_json(field or "[]")
    except ValidationError:
        raise WebmonError("The lines to ignore cannot be read; open the form anew, and pick them again.") from None


def _as_it_now_is(history: PageHistory, run_id: int, edit: Edit, is_everywhere: bool) -> Spot:
    at = history.versions.index(history.as_of(run_id)) - (not edit.new)
    page = Page(history.document(history.versions[max(0, at)]))
    text, near = (edit.new, edit.new_at) if edit.new else (edit.old, edit.old_at)
    lines = [number for number, line in enumerate(page.lines) if line == text]
    if not lines:
        raise WebmonError("That is not one line of the page as it is read today, so it cannot be muted.")
    spot = replace(page.spot(min(lines, key=lambda number: abs(number - near))), is_everywhere=is_everywhere)
    spot = spot.narrowed_to(edit.old, edit.new) if edit.is_pair else spot
    for version in history.versions[max(0, at) + 1 :]:
        later = Page(history.document(version))
        spot, page = follow(spot, page, later)[2], later
    return spot
