"""Finds the elements that a new design took from a page or gave it, such as a bar that repeats the page's title."""

from collections import defaultdict

from webmon.content.blocks import Block
from webmon.diff.places import short_hash
from webmon.diff.words import skeleton
from webmon.stories.layout import Layout
from webmon.stories.parts import Part
from webmon.stories.wording import terms


def mark_niches(old: Layout, new: Layout, parts: list[Part]) -> None:
    """Gives a `niche` to each part that came or went, if every line under the same markup has changed."""
    removed, added = {part: part.removed for part in parts}, {part: part.added for part in parts}
    for side, lines, opposite in ((old, removed, added), (new, added, removed)):
        paths = _paths_changed_whole(side, {line for own in lines.values() for line in own})
        elsewhere = {term for part in parts if part.is_content for line in opposite[part] for term in terms(line)}
        for part, own in lines.items():
            said = [term for line in own for term in terms(line)]
            # A price or stock that the design only moved must not pass for its own on the page where it changed too.
            has_moved = 2 * sum(term in elsewhere for term in said) >= len(said)
            if not (opposite[part] or has_moved) and all(line in paths for line in own):
                part.niche = short_hash(str(side is new), paths[own[0]])


def _paths_changed_whole(side: Layout, changed: set[str]) -> dict[str, str]:
    """By line. A diff cannot say which of a line's copies went, so the first that fits is taken."""
    by_path: dict[str, list[str]] = defaultdict(list)
    for block in side.blocks:
        by_path[_path(block)].append(block.text)
    whole = [(path, lines) for path, lines in by_path.items() if path and changed.issuperset(lines)]
    return {line: path for path, lines in reversed(whole) for line in lines}


def _path(block: Block) -> str:
    return skeleton("/".join(".".join((step.tag, *step.classes[:1])) for step in block.place))
