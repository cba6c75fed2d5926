"""Keeps pages on disk while they wait for the end of the crawl."""

import pickle
import tempfile
from pathlib import Path
from typing import IO

from webmon.detect.pages import Page
from webmon.errors import WebmonError
from webmon.packing import pack, unpack


class HeldPages:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: IO[bytes] | None = None
        self._places: dict[str, tuple[int, int]] = {}

    def __len__(self) -> int:
        return len(self._places)

    def urls(self) -> list[str]:
        return list(self._places)

    def put(self, page: Page) -> None:
        data = pack(pickle.dumps(page))
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115 - it lasts as long as the run
            self._places[page.visit.url] = self._file.seek(0, 2), len(data)
            self._file.write(data)
        except OSError as error:
            raise WebmonError(f"The home {self._folder} cannot be written to: {error.strerror}.") from None

    def pop(self, url: str) -> Page:
        page = self.get(url)
        del self._places[url]
        return page

    def get(self, url: str) -> Page:
        assert self._file
        offset, length = self._places[url]
        self._file.seek(offset)
        page: Page = pickle.loads(unpack(self._file.read(length)))
        return page

    def close(self) -> None:
        if self._file:
            self._file.close()
