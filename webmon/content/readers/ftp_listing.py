"""An FTP folder, by its names. The handler gives a quoted name on each line, with a slash after a folder's."""

from urllib.parse import unquote

from webmon.content.document import Capture, Document, tidy_lines
from webmon.content.filters import Filters
from webmon.content.kinds import LISTING


def accepts(capture: Capture) -> bool:
    return capture.media_type == LISTING


def read(capture: Capture, filters: Filters) -> Document:
    folder, names = capture.url.rstrip("/") + "/", capture.decoded()[1].split()
    lines = tidy_lines([unquote(name) for name in names])
    return Document(filters.without_ignored_text(lines), tuple(folder + name for name in names))
