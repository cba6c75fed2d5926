"""The entries of a feed."""

import io
import re
from calendar import timegm
from typing import Any

from webmon.content.extraction.found import Damaged, Found

_NO_CONTENT = re.compile("^(id|title|link|href|author)$|published|updated|created|expired|date|time|comment|count")


def read_feed(data: bytes, url: str, encoding: str) -> Found:
    import feedparser

    headers = {"content-location": url, "content-type": f"application/xml; charset={encoding}"}
    feed = feedparser.parse(
        io.BytesIO(data), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
    )
    if not feed.get("version") or (
        feed.bozo and not re.search(rb"</(rss|(\w+:)?feed|rdf:RDF)>", data[-4096:].replace(b"\0", b""))
    ):
        raise Damaged("is a damaged feed")
    entries = [
        {
            "id": entry.get("id") or entry.get("link") or entry.get("title", ""),
            "at": timegm(when)
            if (when := entry.get("published_parsed") or dict.get(entry, "updated_parsed"))
            else None,
            "title": entry.get("title_detail"),
            "links": [
                *(
                    each["href"]
                    for each in entry.get("links", ())
                    if each.get("href") and each.get("rel") in ("alternate", "enclosure")
                ),
                *(each["src"] for each in entry.get("content", ()) if each.get("src")),
            ],
            "parts": (parts := _entry_parts(entry)),
            "base": next((part["base"] for part in reversed(parts) if part.get("base")), url),
        }
        for entry in feed.entries
    ]
    return {"title": feed.feed.get("title", ""), "entries": entries}


def _entry_parts(entry: Any) -> list[dict[str, str]]:
    """Where the usual elements have no text, it is in those that the feed made up."""
    parts = [*filter(None, [entry.get("summary_detail")]), *entry.get("content", ())]
    if any(part["value"].strip() for part in parts):
        return parts
    others = (value for name, value in sorted(entry.items()) if isinstance(value, str) and not _NO_CONTENT.search(name))
    return [{"type": "text/html", "value": value} for value in others]
