"""Each host's pace, each site's list of links passed over, and what a site's memory now holds besides."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_sites = sa.table("sites", sa.column("id"), sa.column("memory", sa.JSON), sa.column("arguments", sa.JSON))
_FAILED_IN_THE_BASELINE = sa.text(
    """
    SELECT changes.url FROM changes JOIN runs ON runs.id = changes.run_id
    WHERE runs.site_id = :site AND runs.baseline AND runs.outcome = 'finished' AND changes.change = 'error'
      AND changes.error NOT LIKE :missing
      AND NOT EXISTS (SELECT 1 FROM pages WHERE pages.site_id = :site AND pages.url = changes.url)
    """
)


def upgrade() -> None:
    op.create_table(
        "hosts",
        sa.Column("host", sa.Text(), primary_key=True),
        sa.Column("gap", sa.Double(), nullable=False),
        sa.Column("delay", sa.Double(), nullable=False),
        sa.Column("turns", sa.Integer(), nullable=False),
        sa.Column("last_start", sa.Double(), nullable=False),
        sa.Column("not_before", sa.Double(), nullable=False),
        sa.Column("visitors", sa.JSON(), nullable=False),
    )
    op.add_column("sites", sa.Column("passed_over", sa.LargeBinary()))
    connection = op.get_bind()
    for site_id, memory, arguments in connection.execute(sa.select(_sites)).all():
        if memory:
            unread = connection.scalars(_FAILED_IN_THE_BASELINE, {"site": site_id, "missing": "broken link%"})
            # Its pages were asked for in no language. Asking for one now could change every page.
            memory |= {"language": "*", "unread": sorted(unread)}
        if arguments:
            arguments["allow_actions"] = []
        connection.execute(_sites.update().where(_sites.c.id == site_id).values(memory=memory, arguments=arguments))
