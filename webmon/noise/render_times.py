"""Noise in a page's own timing, such as "generated in 0.013 s"."""

import re

from webmon.diff.words import Span, Swap
from webmon.noise.rule import Evidence, Mark, Rule

_RENDER_TIME = re.compile(
    r"(?:\b(?:generated|rendered|page (?:built|created|loaded|served)) in|\b(?:render|(?:page|script) (?:generation|execution|load)) time:?)"
    r" (?:[^\W\d]+\.? |[~≈] ?)?(\d+[.,]\d+ ?(?:s|secs?|seconds?)|\d+(?:[.,]\d+)? ?ms)\b(\W+(?:with )?\d+ (?:SQL |DB )?quer(?:y|ies))?",
    re.IGNORECASE,
)


def _find(old: str, new: str, evidence: Evidence) -> list[Mark]:
    return [
        Mark(Swap(Span(was.start(1), was.end()), Span(now.start(1), now.end())), "a render time")
        for was, now in zip(_RENDER_TIME.finditer(old), _RENDER_TIME.finditer(new), strict=False)
    ]


RULE = Rule(_find)
