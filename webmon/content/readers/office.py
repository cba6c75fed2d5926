"""Texts and slides from an office suite, by their paragraphs, rows and links."""

from webmon.content.document import Capture, Document
from webmon.content.filters import Filters
from webmon.content.readers.extracted import extracted_document

MAY_SWELL = True

# Each kind's word in a media type, and what a file of it holds.
_KINDS = {
    "word": ("wordprocessingml", b"word/document"),
    "slides": ("presentationml", b"ppt/presentation"),
    "open text": ("opendocument.text", b"mimetypeapplication/vnd.oasis.opendocument.text"),
    "open slides": ("opendocument.presentation", b"mimetypeapplication/vnd.oasis.opendocument.presentation"),
}


def _kind(capture: Capture) -> str:
    by_type = (kind for kind, (word, _) in _KINDS.items() if word in capture.media_type)
    by_content = (kind for kind, (_, sign) in _KINDS.items() if capture.is_zip and sign in capture.body)
    return next(by_type, "") or next(by_content, "")


def accepts(capture: Capture) -> bool:
    return bool(_kind(capture))


def read(capture: Capture, filters: Filters) -> Document:
    return extracted_document(_kind(capture), capture, filters)
