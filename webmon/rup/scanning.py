"""Finds the files of a document root that may be announced."""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from webmon.crawl.pace.robots import parse_robots
from webmon.errors import WebmonError
from webmon.store.people.engines import FileState

_PUBLISHED = re.compile(
    r"\.([sx]?html?|txt|pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|epub|rss|atom|png|jpe?g|gif|svg|webp|avif|tiff?|bmp)$",
    re.IGNORECASE,
)
# Whatever the ending: copies left by editors and people, and scripts or dumps saved as text.
_PRIVATE = re.compile(
    r"^[.#~]|\.(bak|backup|old|orig|save|tmp|swp|php\d?|py|pl|rb|sh|cgi|inc|aspx?|jsp|sql|env|conf|ini|log)\."
    r"|[_-](bak|orig|dump)\.(?![sx]?html?$)\w+$|[_-](backup|old)\.txt$|^(dump|backup)\b.*\.txt$|^copy of | - copy\b"
    r"|^(backups?|bak|dumps?|node_modules|CVS|__pycache__)$|\.(bak|old|orig)$",
    re.IGNORECASE,
)
# Such a name is a copy only beside its original: "how-to-backup.html" is an article.
_COPY = re.compile(r"[_-](bak|backup|old|orig|dump)(?=\.\w+$)", re.IGNORECASE)
_SETTLED_AFTER = 2  # seconds; a file written more lately may be written again under the same stamp


class Root:
    """`folder` is what `base` serves. If `base` has a path, the document root is that far above it."""

    def __init__(self, folder: Path, base: str, include: tuple[str, ...]) -> None:
        if not folder.is_dir():
            raise WebmonError(f"{folder} is not a folder; nothing was announced.")
        self._folder, self._base, self._include = folder, base, include
        steps = tuple(unquote(step) for step in urlsplit(base).path.split("/") if step)
        whole = Path(os.path.normpath(folder.absolute()))
        top = whole.parents[len(steps) - 1] if steps and whole.parts[-len(steps) :] == steps else whole
        self._inside = (top.resolve(), folder.resolve())
        self.skipped: dict[str, str] = {}  # by path: why the last scan passed it over
        robots = top / "robots.txt"
        try:
            self._robots = parse_robots(robots.read_bytes() if robots.exists() else b"")
        except OSError as error:
            raise WebmonError(f"{robots} cannot be read: {error.strerror}.") from None

    def allows(self, url: str) -> bool:
        return self._robots.allows(url)

    def scan(self, known: dict[str, FileState]) -> dict[str, tuple[FileState, int]]:
        """Each file's state and time. Only those whose stamp has changed are read."""
        found = {}
        try:
            for url, entry in self._walk(str(self._folder), self._base, {self._inside[1]}):
                try:
                    facts = entry.stat()
                    stamp = f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
                    digest = known[url][1] if url in known and known[url][0] == stamp else _digest(entry.path)
                except FileNotFoundError:  # deleted just now
                    continue
                settled = time.time() - facts.st_ctime > _SETTLED_AFTER
                found[url] = (stamp * settled, digest), max(0, min(int(facts.st_mtime), int(time.time())))
        except OSError as error:
            raise WebmonError(f"{error.filename} cannot be read: {error.strerror}; nothing was announced.") from None
        return found

    def _walk(self, folder: str, base: str, above: set[Path]) -> Iterator[tuple[str, os.DirEntry[str]]]:
        with os.scandir(folder) as listing:
            entries = list(listing)
        names = {entry.name for entry in entries}
        for entry in entries:
            url = base + quote(os.fsencode(entry.name), "!$&'()*+,;=:@")
            if why := self._why_skipped(entry, url, names):
                self.skipped[entry.path] = why
            elif not entry.is_dir():
                yield url, entry
            elif (real := Path(entry.path).resolve()) not in above:
                yield from self._walk(entry.path, url + "/", above | {real})

    def _why_skipped(self, entry: os.DirEntry[str], url: str, beside: set[str]) -> str:
        original = _COPY.sub("", entry.name)
        if entry.name == "robots.txt":
            return "it is for crawlers"
        if _PRIVATE.search(entry.name) or (original != entry.name and original in beside):
            return "it is hidden, or seems to be a backup or a script"
        if entry.is_symlink() and not self._is_safe_link(entry):
            return "it is a link to something that is not published"
        if entry.is_dir():
            return ""
        if not (entry.is_file() and self._is_published(entry.name)):
            return "it is not a page, a document or an image; see --include"
        return "" if self.allows(url) else "robots.txt bars it"

    def _is_published(self, name: str) -> bool:
        return bool(_PUBLISHED.search(name)) or any(fnmatch(name, pattern) for pattern in self._include)

    def _is_safe_link(self, entry: os.DirEntry[str]) -> bool:
        real = Path(os.path.realpath(entry.path))
        top = next((each for each in self._inside if real.is_relative_to(each)), None)
        if top is None or not real.exists() or any(_PRIVATE.search(part) for part in real.relative_to(top).parts):
            return False
        return real.is_dir() or self._is_published(real.name)


def _digest(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
