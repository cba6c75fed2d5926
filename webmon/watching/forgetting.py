"""Deletes a site for good."""

from webmon.report.records import drop_records
from webmon.store.database import Database
from webmon.store.editing import editing
from webmon.store.runs.site_lock import SiteLock


def forget_site(database: Database, site_id: int, label: str) -> None:
    lock = SiteLock(database, site_id, label)
    try:
        with editing(database) as editor:
            run_ids = editor.delete_site(site_id)
    finally:
        lock.release()
    drop_records(database.home, run_ids)
