"""Makes the rule for "Ignore this from now on", and refuses one that would hide other lines."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from webmon.content.document import Capture
from webmon.content.filters import Filters
from webmon.content.locate import selector_for
from webmon.content.readers import read_stored
from webmon.diff.edits import Edit
from webmon.errors import WebmonError
from webmon.report.rows import shortened
from webmon.web.quieting import quieting_rule


class Rule(NamedTuple):
    argument: str
    value: str


def rule_for(edit: Edit, page: Capture, others: list[Capture], filters: Filters) -> Rule:
    """A rule holds for the whole site, so it is tried on `others`. There it may touch the same line, numbers apart."""
    line, harm = edit.new or edit.old, ""
    for rule in dict.fromkeys(_candidates(edit, page)):
        added: dict[str, Any] = {rule.argument: (*getattr(filters, rule.argument), rule.value)}
        stricter = replace(filters, **added)
        here = (each for each in _touched(page, filters, stricter) if each != line)
        elsewhere = (each for other in others for each in _touched(other, filters, stricter))
        harm = next(here, "") or next((each for each in elsewhere if not _is_twin(each, line, edit.old)), "")
        if not harm:
            return rule
    raise WebmonError(
        f'No rule picks out this line alone: one would also hide "{shortened(harm, 100)}". '
        "Edit the watch to write your own, with a preview."
    )


def _candidates(edit: Edit, page: Capture) -> Iterator[Rule]:
    """The narrowest first. A mere position is never used: whatever moved into it would be hidden."""
    selector = selector_for(page, edit.new)
    named = selector if selector and not selector.startswith("body") else None
    yield Rule(*quieting_rule(edit, lambda _: named))
    if named:
        yield Rule("ignore", named)


def _touched(page: Capture, filters: Filters, stricter: Filters) -> list[str]:
    return list(Counter(read_stored(page, filters).lines) - Counter(read_stored(page, stricter).lines))


def _is_twin(line: str, *ignored: str) -> bool:
    """A bare number is like no other: it may as well be a price."""
    shape, *shapes = (re.sub(r"\d[\d.,]*", "0", each) for each in (line, *ignored))
    return line in ignored or (shape in shapes and any(map(str.isalpha, shape)))
