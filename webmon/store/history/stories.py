"""Writes and reads a run's stories."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, Table, bindparam, insert, select
from sqlalchemy.sql import Select

from webmon.content.picture import Look
from webmon.store.rows import pack_edits, storable, unpack_edits
from webmon.store.schema import stories, story_pages
from webmon.stories.story import Kind, Story

_TEXTS = ("headline", "url", "old_url", "name", "why", "cause")


def _of_a_run(table: Table) -> Select[tuple[object, ...]]:
    some = table.c.number > bindparam("after"), table.c.number <= bindparam("last")
    return select(table).where(table.c.run_id == bindparam("run"), *some).order_by(*table.primary_key)


_STORIES, _PAGES = _of_a_run(stories), _of_a_run(story_pages)


def keep_stories(connection: Connection, site_id: int, run_id: int, at: float, told: Sequence[Story]) -> None:
    rows, pages = [], []
    for number, story in enumerate(told, 1):
        key, concerned = {"run_id": run_id, "number": number}, len(story.also) - story.in_passing
        row = {
            "site_id": site_id,
            "at": at,
            "kind": story.kind.value,
            "edits": pack_edits(story.edits),
            "look": story.look,
        }
        rows.append(key | row | {name: storable(getattr(story, name)) for name in _TEXTS})
        pages += [
            key | {"position": place, "url": url, "in_passing": place >= concerned}
            for place, url in enumerate(story.also)
        ]
    for table, values in ((stories, rows), (story_pages, pages)):
        if values:
            connection.execute(insert(table), values)


def load_stories(connection: Connection, run_id: int, after: int, last: int) -> list[Story]:
    """Those with the numbers between. A run's number is never used again, so a story's id lasts."""
    wanted, also = {"run": run_id, "after": after, "last": last}, defaultdict(list)
    for page in connection.execute(_PAGES, wanted):
        also[page.number].append(page)
    return [
        Story(
            Kind(row.kind),
            **{name: getattr(row, name) for name in _TEXTS},
            edits=unpack_edits(row.edits),
            also=[page.url for page in also[row.number]],
            in_passing=sum(page.in_passing for page in also[row.number]),
            look=row.look and Look(*row.look),
            id=f"{run_id}-{row.number}",
        )
        for row in connection.execute(_STORIES, wanted)
    ]
