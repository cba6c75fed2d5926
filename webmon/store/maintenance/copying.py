"""Copies a store into an empty one, of either kind."""

from sqlalchemy import func, insert, select

from webmon.errors import WebmonError
from webmon.store.database import Database
from webmon.store.schema import bodies, metadata


def copy_store(source: Database, target: Database) -> dict[str, int]:
    """One snapshot, in one transaction. Gives the number of rows in each table."""
    copied = {}
    with source.reading() as reader, target.writing() as writer:
        source.backend.begin_snapshot(reader)
        if any(writer.scalar(select(func.count()).select_from(table)) for table in metadata.sorted_tables):
            raise WebmonError(f"The database {target.backend.name} already holds a store; copy into an empty one.")
        for table in metadata.sorted_tables:
            copied[table.name] = 0
            for rows in reader.execute(
                select(table).execution_options(yield_per=20 if table is bodies else 1_000)
            ).partitions():
                writer.execute(insert(table), [dict(zip(table.c.keys(), row, strict=True)) for row in rows])
                copied[table.name] += len(rows)
            if copied[table.name]:
                target.backend.continue_numbering(writer, table)
    return copied
