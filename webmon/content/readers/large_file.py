"""An archive or a video, of which only the length and date were fetched."""

from webmon.content.document import Capture, Form
from webmon.content.readers.text import read

__all__ = ["accepts", "read"]


def accepts(capture: Capture) -> bool:
    return capture.form is Form.HEADERS_ONLY
