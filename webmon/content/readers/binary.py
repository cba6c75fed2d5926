"""Any other file, by its bytes."""

from webmon.content.document import Capture, Document
from webmon.content.filters import Filters


def accepts(capture: Capture) -> bool:
    return True


def read(capture: Capture, filters: Filters) -> Document:
    return Document([f"File of {len(capture.body)} bytes, SHA-256 {capture.digest}"], opaque_size=len(capture.body))
