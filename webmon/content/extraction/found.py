"""What every extraction gives, or raises."""

from typing import Any

Found = dict[str, Any]  # "title", "lines", "links" and "headings"; for a feed, "entries"


class Damaged(Exception):
    """Completes the sentence "the file ..."."""
