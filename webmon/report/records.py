"""The rupinfo record on disk for each run with changes."""

from pathlib import Path

from webmon.errors import WebmonError
from webmon.report import rupinfo
from webmon.store.history.queries import History


def record_of(history: History, run_id: int, start: str) -> bytes:
    record = rupinfo.Record(start)
    for page in history.records(run_id, detail=False):
        record.add(page.change, page.url, page.checked_at)
    return rupinfo.write(record)


def write_records(history: History, start: str, owed: dict[int, float], home: Path) -> None:
    """`owed` says when each run began. One that a kill held up stays owed in the store, for the next run."""
    folder = home / "records"
    for run_id, started_at in owed.items():
        file = folder / f"{int(started_at)}-{run_id}.rupinfo"
        draft = file.with_suffix(".part")
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
            draft.write_bytes(record_of(history, run_id, start))
            draft.replace(file)
        except OSError as error:
            raise WebmonError(f"Run {run_id} is stored, but {file} cannot be written: {error.strerror}.") from None
        history.mark_recorded(run_id)


def drop_records(home: Path, run_ids: list[int]) -> None:
    endings = {f"{run_id}.rupinfo" for run_id in run_ids}
    for file in (home / "records").glob("*.rupinfo"):
        if file.name.partition("-")[2] in endings:
            file.unlink(missing_ok=True)
