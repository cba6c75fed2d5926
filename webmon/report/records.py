"""The rupinfo record on disk for each run with changes."""

from pathlib import Path

from webmon.errors import WebmonError
from webmon.report import rupinfo
from webmon.store.history import History
from webmon.store.rows import Run


def record_of(history: History, run: Run) -> bytes:
    record = rupinfo.Record(run.start)
    for page in history.records(run.id, detail=False):
        record.add(page.change, page.url, page.checked_at)
    return rupinfo.write(record)


def write_due_records(history: History, site_id: int, home: Path) -> None:
    """The store says which are due, so one that a kill held up is written by the next run."""
    folder = home / "records"
    for run in history.runs_owed_a_record(site_id):
        file = folder / f"{int(run.started_at)}-{run.id}.rupinfo"
        draft = file.with_suffix(".part")
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
            draft.write_bytes(record_of(history, run))
            draft.replace(file)
        except OSError as error:
            raise WebmonError(f"Run {run.id} is stored, but {file} cannot be written: {error.strerror}.") from None
        history.mark_recorded(run.id)


def drop_records(home: Path, run_ids: list[int]) -> None:
    endings = {f"{run_id}.rupinfo" for run_id in run_ids}
    for file in (home / "records").glob("*.rupinfo"):
        if file.name.partition("-")[2] in endings:
            file.unlink(missing_ok=True)
