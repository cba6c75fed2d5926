"""Keeps each received record once, byte for byte, and safely on disk before it is acknowledged."""

import hashlib
import os
import tempfile
import threading
import time
from pathlib import Path


class Inbox:
    def __init__(self, home: Path) -> None:
        self._folder, self._drafts = home / "received", home / "cache"
        for folder in (self._folder, self._drafts):
            folder.mkdir(mode=0o700, exist_ok=True)
        # A name ends with its content's digest, so a repeat is known after a restart too.
        self._kept = {file.stem.partition("-")[2]: file.name for file in self._folder.glob("*.rupinfo")}
        self._naming = threading.Lock()

    def keep(self, record: bytes) -> None:
        """Raises OSError if it could not."""
        digest = hashlib.sha256(record).hexdigest()[:32]
        if not self._has(digest):
            descriptor, name = tempfile.mkstemp(".part", dir=self._drafts)
            try:
                with os.fdopen(descriptor, "wb") as draft:
                    draft.write(record)
                    draft.flush()
                    os.fsync(draft.fileno())
                with self._naming:
                    if not self._has(digest):
                        self._kept[digest] = f"{int(time.time())}-{digest}.rupinfo"
                        Path(name).rename(self._folder / self._kept[digest])
            finally:
                Path(name).unlink(missing_ok=True)
        self._sync_folder()  # for a repeat too: the first copy's name may not be on disk yet

    def _has(self, digest: str) -> bool:
        return digest in self._kept and (self._folder / self._kept[digest]).exists()

    def _sync_folder(self) -> None:
        if os.name == "posix":
            descriptor = os.open(self._folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
