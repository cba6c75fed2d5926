"""Stories become rows with their site, time, kind and pages. Runs that were stored with none get theirs now."""

import json
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

from webmon.errors import Damaged
from webmon.runtime.packing import pack, unpack
from webmon.store.rows import plain_edits, storable, unpack_detail

revision = "0011"
down_revision = "0010"

_TEXTS = ("kind", "headline", "url", "old_url", "name", "why", "cause")
_DAMAGED = {"kind": "sitewide", "headline": "A story is damaged in the database; its pages' history has it"}


def upgrade() -> None:
    op.execute("CREATE TABLE old_stories AS SELECT * FROM stories")
    op.create_index("old_stories_by_run", "old_stories", ["run_id"])
    op.drop_table("stories")
    stories = op.create_table(
        "stories",
        sa.Column("run_id", sa.Integer(), sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("site_id", sa.Integer(), sa.ForeignKey("sites.id"), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in _TEXTS),
        sa.Column("edits", sa.LargeBinary(), nullable=False),
        sa.Column("look", sa.JSON(none_as_null=True), nullable=True),
    )
    op.create_index("stories_by_site", "stories", ["site_id", "at"])
    pages = op.create_table(
        "story_pages",
        sa.Column("run_id", sa.Integer(), sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("in_passing", sa.Boolean(), nullable=False),
    )
    connection = op.get_bind()
    finished = "FROM runs WHERE outcome = 'finished' AND NOT pruned"
    for run in connection.execute(sa.text(f"SELECT id, site_id, started_at, baseline, news {finished}")).all():
        told = list(_stored(run.id) if run.news is not None else () if run.baseline else _told_anew(run.id))
        for number, story in enumerate(told, 1):
            key, also = {"run_id": run.id, "number": number}, story.get("also", [])
            row = {"site_id": run.site_id, "at": run.started_at, "look": story.get("look")}
            row |= {name: storable(story.get(name, "")) for name in _TEXTS}
            connection.execute(
                stories.insert(), key | row | {"edits": pack(json.dumps(story.get("edits", [])).encode())}
            )
            concerned = len(also) - story.get("in_passing", 0)
            if rows := [
                key | {"position": at, "url": url, "in_passing": at >= concerned} for at, url in enumerate(also)
            ]:
                connection.execute(pages.insert(), rows)
        if run.news is None:
            counted = {"id": run.id, "news": len(told), "lead": storable(told[0]["headline"]) if told else None}
            connection.execute(sa.text("UPDATE runs SET news = :news, minor = 0, lead = :lead WHERE id = :id"), counted)
    op.drop_table("old_stories")
    op.drop_column("runs", "sitewide")
    op.execute("UPDATE changes SET section = 0 WHERE change = 'changed' AND section <> 0")


def _stored(run_id: int) -> Iterator[dict[str, Any]]:
    wanted = sa.text("SELECT data FROM old_stories WHERE run_id = :run ORDER BY number")
    for data in op.get_bind().scalars(wanted, {"run": run_id}).all():
        try:
            yield json.loads(unpack(bytes(data)))
        except (Damaged, ValueError, TypeError):
            yield _DAMAGED


def _told_anew(run_id: int) -> Iterator[dict[str, Any]]:
    from webmon.stories.plain import plain_stories  # it is slow to import, and a new store has no runs

    wanted = (
        "SELECT url, change, title, detail FROM changes WHERE run_id = :run AND change IN ('new', 'changed', 'gone')"
    )
    rows = op.get_bind().execute(sa.text(wanted), {"run": run_id}).all()
    for story in plain_stories(
        (url, change, title, unpack_detail(detail and bytes(detail))[0]) for url, change, title, detail in rows
    ):
        yield vars(story) | {"kind": story.kind.value, "edits": plain_edits(story.edits)}
