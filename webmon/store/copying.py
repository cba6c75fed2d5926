"""Copies a SQLite store into an empty PostgreSQL one."""

from sqlalchemy import func, insert, select

from webmon.errors import WebmonError
from webmon.store.database import Database
from webmon.store.schema import bodies, metadata


def copy_store(source: Database, target: Database) -> dict[str, int]:
    """One snapshot, in one transaction. Gives the number of rows in each table."""
    copied = {}
    with source.reading() as reader, target.writing() as writer:
        reader.exec_driver_sql("BEGIN")
        if any(writer.scalar(select(func.count()).select_from(table)) for table in metadata.sorted_tables):
            raise WebmonError(f"The database {target.backend.name} already holds a store; copy into an empty one.")
        for table in metadata.sorted_tables:
            copied[table.name] = 0
            for rows in reader.execute(select(table)).partitions(20 if table is bodies else 1_000):
                writer.execute(insert(table), [dict(zip(table.c.keys(), row, strict=True)) for row in rows])
                copied[table.name] += len(rows)
            if (serial := table.autoincrement_column) is not None and copied[table.name]:
                writer.execute(
                    select(func.setval(func.pg_get_serial_sequence(table.name, serial.name), func.max(serial)))
                )
    return copied
