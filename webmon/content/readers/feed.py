"""Reads RSS and Atom by entry. The feed's own dates are not content."""

import re
from dataclasses import replace
from html import escape

from webmon.content.document import Capture, Document, Entry
from webmon.content.filters import Filters
from webmon.content.html.reading import read_html

_ROOT = re.compile(rb"\s*(?:<[?!][^>]*>\s*|\]>\s*)*<(?:rss|(?:\w+:)?feed|rdf:RDF[^>]*purl\.org/rss)\b")


def accepts(capture: Capture) -> bool:
    return _ROOT.match(capture.head) is not None or capture.media_type in (
        "application/rss+xml",
        "application/atom+xml",
    )


def read(capture: Capture, filters: Filters) -> Document:
    from webmon.content.extraction import extract
    from webmon.content.readers.xml import picked, refuse_risky_entities

    refuse_risky_entities(capture)
    url, found = capture.url, extract("feed", capture.body, capture.url, capture.encoding)
    entries = found["entries"]
    if all(entry["at"] is not None for entry in entries):
        entries = sorted(entries, key=lambda entry: -entry["at"])
    title = " ".join(found["title"].split())
    lines, links, headings, spans = ([title] if title else []), list[str](), dict[str, int](), []
    buttons, labels = dict[str, str](), dict[str, str]()
    of_entries = Filters(ignore=filters.ignore, ignore_text=filters.ignore_text, signed_in=filters.signed_in)
    for entry in entries:
        anchors = "".join(f'<a href="{escape(link)}"></a>' for link in entry["links"])
        parts = dict.fromkeys(map(_markup, entry["parts"]))
        markup = f"<h1>{_markup(entry['title'])}{anchors}</h1>" + "".join(f"<div>{part}</div>" for part in parts)
        markup = f'<base href="{escape(entry["base"])}">{markup}'
        content = read_html(url, markup, "utf-8", of_entries)
        spans.append(Entry(entry["id"], len(lines)))
        lines += content.page_lines
        links += content.links
        buttons |= content.buttons
        labels |= content.labels
        headings |= dict.fromkeys(content.lines[:1], 1)
    whole = Document(
        lines,
        tuple(dict.fromkeys(links)),
        title,
        headings=headings,
        buttons=buttons,
        labels=labels,
        entries=tuple(spans),
    )
    return picked(whole, capture, filters)


def _markup(detail: dict[str, str] | None) -> str:
    if not detail:
        return ""
    if "html" not in detail["type"]:
        return escape(detail["value"])
    # Markup that was wrapped twice would be read as a comment.
    return detail["value"].replace("<![CDATA[", "").replace("]]>", "")


def without_dropped_entries(old: Document, new: Document) -> Document:
    """A feed holds only its latest entries, so those that have left its end are not missed."""
    kept, present = list(old.entries), {entry.id for entry in new.entries}
    end = len(old.page_lines)
    while present and kept and kept[-1].id not in present:
        end = kept.pop().first_line
    if len(kept) == len(old.entries):
        return old
    headings = {line: rank for line in old.lines[:end] if (rank := old.headings.get(line))}
    return replace(
        old, lines=old.lines[:end] + old.lines[len(old.page_lines) :], entries=tuple(kept), headings=headings
    )
