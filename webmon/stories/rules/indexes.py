"""Explains what an index does around an entry that comes or goes: it gains a letter, or fills its columns anew."""

import re
from collections.abc import Container

from webmon.content.blocks import TARGET
from webmon.stories.pages import EditedPage
from webmon.stories.parts import MOVES
from webmon.stories.wording import bare, terms

_LETTERS = re.compile(r"[^\W\d](?:[ |·]+[^\W\d])*")
_LINK = re.compile(rf"([^<>]*)({TARGET.pattern})")


def explain_index(page: EditedPage, names: Container[tuple[str, ...]]) -> None:
    """`names` are the `terms` of those of the pages that came or went."""
    cause = next((part.story for part in page.leaves if part.story and part.is_content and part.way in MOVES), None)
    if cause is None:
        return
    content = [part for part in page.parts if part.is_content]
    came, went = [line for part in content for line in part.added], [line for part in content for line in part.removed]
    has_columns = any("> | " in line for line in came + went)
    stayed = _links(came) & _links(went)
    for part in (part for part in page.open_parts if part.is_content):
        lines = [*part.added, *part.removed]
        is_a_letter = all(_LETTERS.fullmatch(bare(line)) for line in lines) and (
            lines[0] in page.changed_headings or "<#" in lines[0]
        )
        if is_a_letter or (
            all(line.endswith(">") for line in lines)
            and has_columns
            and all(words in names for words, _ in _links(lines) - stayed)
        ):
            part.story = cause


def _links(lines: list[str]) -> set[tuple[tuple[str, ...], str]]:
    """Each with the words before it."""
    return {(terms(words), target) for line in lines for words, target in _LINK.findall(line[:2_000])}
