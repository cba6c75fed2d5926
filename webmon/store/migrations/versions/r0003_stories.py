"""Each run's stories, and each subscriber's wish to hear of the minor ones."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "stories",
        sa.Column("run_id", sa.Integer(), sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.add_column("runs", sa.Column("news", sa.Integer()))
    op.add_column("runs", sa.Column("minor", sa.Integer()))
    op.add_column("runs", sa.Column("lead", sa.Text()))
    op.add_column("watches", sa.Column("minor", sa.Boolean(), nullable=False, server_default=sa.false()))
