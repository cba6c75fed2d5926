"""Says whether a line is an unbroken quotation, which is more than being made of a text's words."""

import re
from collections.abc import Collection, Sequence
from itertools import groupby

from webmon.content.blocks import TARGET
from webmon.stories.wording import SHORT, Source, terms

_PIECES = re.compile(rf"{TARGET.pattern}| \| ")
_MOST_AROUND = 4  # labels before or after a long quotation


def is_quotation(line: str, sources: Sequence[Source], labels: Collection[str] = ()) -> bool:
    """Each link's label and each cell may be one by itself. `labels` are words that need no source, as "Read more"."""
    return all(_is_one(terms(piece), sources, labels) for piece in _PIECES.split(line))


def _is_one(said: tuple[str, ...], sources: Sequence[Source], labels: Collection[str]) -> bool:
    def is_said(run: Sequence[str]) -> bool:
        return not run or any(source.says(run, may_be_cut=len(said) > SHORT) for source in sources)

    if is_said(said):
        return True
    if len(said) <= SHORT:  # as in "by Ann on 3 March"
        return all(is_a_label or is_said([*run]) for is_a_label, run in groupby(said, labels.__contains__))
    starts, ends = ([0, *_leading(each, labels)] for each in (said, said[::-1]))
    return any(is_said(said[start : len(said) - end]) for start in starts for end in ends)


def _leading(said: Sequence[str], labels: Collection[str]) -> range:
    count = next((at for at, term in enumerate(said[:_MOST_AROUND]) if term not in labels), _MOST_AROUND)
    return range(1, count + 1)
