"""Ends the runs that moved no baseline: those that failed, and those whose process died."""

from sqlalchemy import Connection, delete, select, update

from webmon.store.database import Database
from webmon.store.history.bodies import drop_unused_bodies
from webmon.store.rows import Outcome, Trouble
from webmon.store.runs.announcing import TOLD_AFTER, Standing, announce
from webmon.store.schema import changes, readings, runs, sites, staged_pages, versions
from webmon.store.watches.queries import Watch, watch_of

_DIED = "Its check died before the end, as when it is killed, or memory or disk space runs out."


def discard(connection: Connection, site_id: int, run_id: int, keep_errors: bool = False) -> None:
    connection.execute(delete(staged_pages).where(staged_pages.c.site_id == site_id))
    for table in (versions, readings):
        connection.execute(delete(table).where(table.c.run_id == run_id))
    records = delete(changes).where(changes.c.run_id == run_id)
    connection.execute(records.where(changes.c.change != "error") if keep_errors else records)
    drop_unused_bodies(connection, site_id)


def standing_of(watch: Watch) -> Standing:
    return Standing(watch.start, watch.troubles, watch.failed_runs)


def after_a_failure(before: Standing, why: str, is_grave: bool = False) -> Standing:
    return Standing(before.start, before.troubles | {Trouble.SITE: why}, before.failed_runs + 1, is_grave)


def keep(connection: Connection, site_id: int, standing: Standing) -> None:
    kept = {"troubles": standing.troubles, "failed_runs": standing.failed_runs}
    connection.execute(update(sites).where(sites.c.id == site_id).values(kept))


def end_dead_run(connection: Connection, site_id: int, run_id: int) -> bool:
    """The caller holds the site's lock, so the run's process is gone. Says whether that is now told as a failure."""
    going = runs.c.id == run_id, runs.c.outcome == Outcome.RUNNING
    if not connection.execute(update(runs).where(*going).values(outcome=Outcome.INTERRUPTED, counts={})).rowcount:
        return False
    discard(connection, site_id, run_id)
    if (watch := watch_of(connection, site_id, to_change=True)) is None:
        return False
    standing = after_a_failure(standing_of(watch), _DIED)
    keep(connection, site_id, standing)
    if standing.failed_runs >= TOLD_AFTER:  # one death is mostly a restart of the machine
        alerts = standing.alerts(standing_of(watch).to_tell())
        connection.execute(update(runs).where(runs.c.id == run_id).values(alerts=alerts))
        announce(connection, site_id, run_id, standing, finished=False, has_changes=False)
    return standing.failed_runs == TOLD_AFTER


def end_dead_runs(database: Database) -> list[str]:
    """Gives a sentence for each site that this makes a failure."""
    going = select(runs.c.id, runs.c.site_id, sites.c.start).join(sites)
    with database.reading() as connection:
        rows = connection.execute(going.where(runs.c.outcome == Outcome.RUNNING)).all()
    told = []
    for run_id, site_id, start in rows:
        if lock := database.lock(f"site-{site_id}"):
            try:
                with database.writing() as connection:
                    told += [f"{start}: {_DIED}"] * end_dead_run(connection, site_id, run_id)
            finally:
                lock.release()
    return told
