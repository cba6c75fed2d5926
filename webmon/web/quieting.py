"""The argument that would quiet an edit's place."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from webmon.diff.edits import Edit
from webmon.diff.words import Span, in_target, word_spans

_MOST_LINES = 20
_CONTEXT = 24  # characters
_SPECIAL = re.compile(r"([\\.^$*+?{}\[\]|()])")


def quieting_rule(edit: Edit, selector_for: Callable[[str], str | None]) -> tuple[str, str]:
    """`ignore_text` for a number among steady words, or else `ignore` for the element that holds the line."""
    if not edit.swaps:
        return "ignore_text", "|".join(
            f"^{_escaped(line)}$" for line in (edit.new or edit.old).split("\n")[:_MOST_LINES]
        )
    line = edit.new
    if any(re.search(r"\d", line[a.new.end : b.new.start]) for a, b in pairwise(edit.swaps)):
        # A steady number stands between the changing ones, and must stay in sight.
        parts = (quieting_rule(replace(edit, swaps=[swap]), lambda _: None)[1] for swap in edit.swaps)
        return "ignore_text", "|".join(parts)
    span = Span(edit.swaps[0].new.start, edit.swaps[-1].new.end)
    was = edit.old[edit.swaps[0].old.start : edit.swaps[-1].old.end]
    numeric = all(re.fullmatch(r"[\d.,: /-]+", value) for value in (was, span.of(line)))
    value = r"[-+]?\d+(?:[.,: /-]\d+)*" if numeric else r"[^\s<>&/]+" if in_target(line, span) else ".+?"
    whole = next(
        (found for found in re.finditer(value, line) if numeric and found.start() <= span.start < found.end()), None
    )
    span = Span(whole.start(), max(whole.end(), span.end)) if whole else span
    spans = word_spans(line)
    start = next((word.start for word in spans if span.start - _CONTEXT <= word.start < span.start), span.start)
    end = max((word.end for word in spans if span.end < word.end <= span.end + _CONTEXT), default=span.end)
    before, after = re.split(r"\d", line[start : span.start])[-1], re.split(r"\d", line[span.end : end])[0]
    if not re.search(r"[^\W\d]{2}", before + after) and (selector := selector_for(line)):
        return "ignore", selector
    left = f"(?<={_escaped(before)})" if before else ("^" if span.start == 0 else "")
    right = f"(?={_escaped(after)})" if after else ("$" if span.end == len(line) else "")
    return "ignore_text", left + value + right


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\1", text)
