"""An item of any spider, stored as JSON, with a line for each field."""

import json

from webmon.content.document import Capture, Document, Form
from webmon.content.fields import value_lines
from webmon.content.filters import Filters


def accepts(capture: Capture) -> bool:
    return capture.form is Form.ITEM


def read(capture: Capture, filters: Filters) -> Document:
    fields = {name: value for name, value in json.loads(capture.body).items() if name not in filters.ignore_fields}
    title = next((fields[name] for name in ("title", "name") if isinstance(fields.get(name), str)), "")
    lines = value_lines(fields)
    return Document(lines, title=" ".join(title.replace("\0", "").split()), field_count=len(lines))
