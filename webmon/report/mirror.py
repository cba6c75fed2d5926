"""Writes a stored site as a folder that can be browsed offline."""

import json
import mimetypes
import posixpath
import re
from collections import Counter
from contextlib import suppress
from html import escape
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from webmon.content.document import Capture, Form
from webmon.content.filters import Filters
from webmon.content.html.reading import parse
from webmon.content.kinds import LISTING, MENU, is_html, media_type
from webmon.content.readers import kind_of, read
from webmon.content.urls import asset_address, host_of, identity, normalise, resolve
from webmon.diff.places import short_hash
from webmon.errors import WebmonError
from webmon.store.history.queries import History
from webmon.store.rows import Version

MANIFEST = ".webmon-mirror.json"
_UNSAFE = re.compile(r"[^\w.,()+=@~ -]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))", re.IGNORECASE)
_LONGEST_NAME, _DEEPEST = 60, 12  # characters, which may be four bytes each; folders
_HEAD = """<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="script-src 'none'">"""


class Mirror:
    def __init__(self, history: History, start: str, versions: list[Version]) -> None:
        self._history = history
        self._aliases = {each.url: history.capture(each).body.decode() for each in versions if each.status >= 300}
        self._versions = [
            each for each in versions if each.status < 300 and not each.content_type.endswith(Form.HEADERS_ONLY)
        ]
        self._start = self._resolved(start)
        self._names = _names(self._versions, host_of(self._start))

    def _resolved(self, url: str) -> str:
        for _ in range(10):
            url = self._aliases.get(url, url)
        return url

    def write(self, folder: Path) -> Counter[str]:
        """Counts the files written, kept and removed. It removes only what it wrote before."""
        folder, done = folder.resolve(), Counter[str]()
        home = self._names.get(identity(self._start))
        names = {*self._names.values(), *(["index.html"] if home else [])}
        before: set[str] = set()
        with suppress(OSError, ValueError, TypeError):
            before = set(map(str, json.loads((folder / MANIFEST).read_bytes())))
        if foreign := next((name for name in sorted(names - before) if (folder / name).is_file()), None):
            raise WebmonError(f"{folder / foreign} was not written by webmon mirror; choose an empty folder.")
        _put(folder, MANIFEST, json.dumps(sorted(names | before)).encode())  # so that a kill leaves none unknown
        for stale in before - names:
            with suppress(OSError, WebmonError):
                _inside(folder, stale).unlink()
                done["removed"] += 1
                _inside(folder, stale).parent.rmdir()
        for version in self._versions:
            name = self._names[identity(version.url)]
            done[_put(folder, name, self._body(self._history.capture(version), name))] += 1
        if home and "index.html" not in self._names.values():
            _put(folder, "index.html", f'<meta http-equiv="refresh" content="0; url={quote(home)}">'.encode())
        _put(folder, MANIFEST, json.dumps(sorted(names)).encode())
        return done

    def _body(self, capture: Capture, name: str) -> bytes:
        kind = kind_of(capture)
        if kind in ("ftp_listing", "gopher_menu"):
            document = read(capture, Filters())
            links = "".join(
                f'<li><a href="{escape(self._local(url, name))}">{escape(unquote(url))}</a>' for url in document.links
            )
            return f"<!doctype html>{_HEAD}<pre>{escape(chr(10).join(document.lines))}</pre><ul>{links}</ul>".encode()
        return self._rewritten(capture, name) if kind == "html" else capture.body

    def _rewritten(self, capture: Capture, name: str) -> bytes:
        tree = parse(capture.decoded()[1])
        declared = tree.css_first("base[href]")
        base = (declared and resolve(capture.url, declared.attrs.sget("href"))) or capture.url
        for node in tree.css("base,script,meta[charset],meta[http-equiv]"):
            node.decompose(recursive=False)
        for node in tree.css("[href],[src],[data-src],[action]"):
            for attribute in ("href", "src", "action"):
                reference = (attribute == "src" and node.attrs.get("data-src")) or node.attrs.get(attribute)
                if reference and not reference.startswith("#") and (absolute := resolve(base, reference)):
                    node.attrs[attribute] = self._local(absolute, name)
            if node.tag == "img" and "srcset" in node.attrs and "://" not in node.attrs.sget("src"):
                del node.attrs["srcset"]
        return re.sub(r"<head\b[^>]*>", lambda head: head[0] + _HEAD, tree.html or "", count=1).encode(errors="replace")

    def _local(self, absolute: str, name: str) -> str:
        """Relative to the file `name` if the target is in the mirror, and else as it is on the web."""
        url, mark, fragment = absolute.partition("#")
        address = normalise(url) or url
        found = (self._names.get(identity(self._resolved(each))) for each in (address, asset_address(address)))
        target = next(filter(None, found), None)
        return (
            quote(posixpath.relpath(f"/{target}", posixpath.dirname(f"/{name}"))) + mark + fragment
            if target
            else absolute
        )


def _names(versions: list[Version], main_host: str) -> dict[str, str]:
    wanted = {identity(each.url): _name(each, main_host) for each in sorted(versions, key=lambda each: each.url)}
    taken = {str(parent).lower() for name in wanted.values() for parent in Path(name).parents}
    for url, name in wanted.items():
        if name.lower() in taken:  # some file systems ignore case
            stem, ending = posixpath.splitext(name)
            name = wanted[url] = f"{stem}-{short_hash(url)}{ending}"
        taken.add(name.lower())
    return wanted


def _name(version: Version, main_host: str) -> str:
    parts, kind = urlsplit(version.url), media_type(version.content_type)
    *folders, last = [unquote(each) for each in parts.path.split("/")]
    folders = ([f"_{host_of(version.url)}"] if host_of(version.url) != main_host else []) + [
        each for each in folders if each
    ]
    stem, ending = posixpath.splitext(last or "index")
    if is_html(kind) or kind in (LISTING, MENU):
        stem, ending = (stem, ending) if ending.lower() in (".html", ".htm") else (stem + ending, ".html")
    elif mimetypes.guess_type("x" + ending)[0] is None:
        stem, ending = stem + ending, mimetypes.guess_extension(kind) or ""
    name = _safe(stem) + (f"-{short_hash(parts.query)[:8]}" if parts.query else "") + ending
    return "/".join([*map(_safe, folders[:_DEEPEST]), name])


def _safe(segment: str) -> str:
    return _UNSAFE.sub("_", segment[:_LONGEST_NAME] if segment.isascii() else segment[: _LONGEST_NAME - 10]) or "_"


def _inside(folder: Path, name: str) -> Path:
    file = folder / name
    if not file.resolve().is_relative_to(folder):
        raise WebmonError(f"{file} leads out of {folder}, through a link.")
    return file


def _put(folder: Path, name: str, data: bytes) -> str:
    file = _inside(folder, name)
    try:
        if file.is_file() and file.read_bytes() == data:
            return "kept"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
    except OSError as error:
        raise WebmonError(f"{file} cannot be written: {error.strerror}.") from None
    return "written"
