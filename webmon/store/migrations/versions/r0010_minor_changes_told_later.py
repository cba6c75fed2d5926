"""How far each subscriber has been told of minor changes. Those that are stored already are no backlog."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("subscriptions", sa.Column("summary", sa.Boolean(), nullable=False, server_default=sa.true()))
    op.add_column("subscriptions", sa.Column("minor_after", sa.Integer(), nullable=False, server_default="0"))
    op.execute("UPDATE subscriptions SET minor_after = (SELECT coalesce(max(id), 0) FROM runs)")
