"""A redirect, whose content is its target."""

from webmon.content.document import Capture, Document
from webmon.content.filters import Filters
from webmon.content.urls import LinkResolver


def accepts(capture: Capture) -> bool:
    return capture.is_redirect


def read(capture: Capture, filters: Filters) -> Document:
    shown, address = LinkResolver(capture.url, capture.url, "utf-8")(capture.body.decode())
    return Document([f"Redirects to <{shown}>"], forward=address)
