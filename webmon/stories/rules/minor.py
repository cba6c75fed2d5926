"""Says why a change is minor. A reason covers a whole line or none of it."""

import re
import unicodedata
from collections import Counter

from webmon.content.blocks import TARGET, Region
from webmon.diff.edits import Edit
from webmon.diff.listings import Way
from webmon.diff.words import in_target, swaps
from webmon.stories.addresses import is_same_thing
from webmon.stories.layout import Zone
from webmon.stories.parts import Part
from webmon.stories.rules.stamps import is_build_stamp
from webmon.stories.wording import bare, has_a_new_figure, plain, terms

SAME_THING = "It is the same thing at another address."
TYPOGRAPHY = "Only the typography differs."
CONSENT = "It is a consent dialog, or the frame of one."
NO_WORDS = "It has no words, and is outside the page's own content."
MENU_ITEM = "It is an item of a menu."
ORDER = "Only the order of links changed, outside the page's own content."
BUILD_STAMP = "It is a build stamp."

_MOST_MATCHED = 20  # targets
_LEFT_BY_CODE = re.compile(r"""[;,.>"'`)}\]\s]+""")
_PUNCTUATION = re.compile(r"[.,:;!·|]")


def why_minor(part: Part, is_furniture: bool) -> str:
    if part.is_consent:
        return CONSENT
    if part.region is Region.FIELD:
        return ""
    reasons = [_of_any_edit(edit) or _beside_the_content(part, edit, is_furniture) for edit in part.edits]
    return Counter(reasons).most_common(1)[0][0] if all(reasons) else ""


def _leads_to_the_same(edit: Edit) -> bool:
    """A picture may also gain or lose a second format."""
    old, new = ([each[1:-1] for each in TARGET.findall(line)] for line in (edit.old, edit.new))
    if len(old) == len(new):
        return all(map(is_same_thing, old, new))
    was, now = set(old).difference(new), set(new).difference(old)
    return len(old + new) <= _MOST_MATCHED and all(
        any(is_same_thing(each, other) for other in others)
        for lost, others in ((was, new), (now, old))
        for each in lost
    )


def _wording(edit: Edit) -> tuple[str, str]:
    """The two lines in plain typography, with what was set aside as noise made alike."""
    pieces, at = [], 0
    for swap in edit.swaps:
        pieces += [edit.new[at : swap.new.start], swap.old.of(edit.old)]
        at = swap.new.end
    is_sifted = len(edit.swaps) < len(swaps(edit.old, edit.new)) and not any(
        in_target(edit.new, each.new) for each in edit.swaps
    )
    return plain(bare("".join([*pieces, edit.new[at:]]) if is_sifted else edit.old)), plain(bare(edit.new))


def keeps_its_words(edit: Edit) -> bool:
    only_targets = all(in_target(edit.new, swap.new) and in_target(edit.old, swap.old) for swap in edit.swaps)
    if only_targets or bare(edit.old) == bare(edit.new):
        return True
    return not (edit.old + edit.new).isascii() and not swaps(*_wording(edit))  # in code, -f is not --f


def _of_any_edit(edit: Edit) -> str:
    if edit.moved or not (edit.swaps and keeps_its_words(edit) and _leads_to_the_same(edit)):
        return ""
    return TYPOGRAPHY if TARGET.findall(edit.old) == TARGET.findall(edit.new) else SAME_THING


def _has_a_symbol(line: str) -> bool:
    """Such as a tick or a red light, which says as much as a word."""
    return any(each > "\u2000" and unicodedata.category(each) == "So" for each in line)


def _beside_the_content(part: Part, edit: Edit, is_furniture: bool) -> str:
    if part.zone is Zone.OWN and not (is_furniture or part.is_past_furniture):
        return ""
    if not (
        terms(edit.old) or terms(edit.new) or (edit.swaps and ("<" in edit.new or _has_a_symbol(edit.old + edit.new)))
    ):
        is_outside = is_furniture or part.zone is Zone.SHARED or part.is_past_furniture
        return (
            NO_WORDS if is_outside or (part.zone is Zone.EDGE and _LEFT_BY_CODE.fullmatch(edit.old + edit.new)) else ""
        )
    if not is_furniture:
        return ""
    if edit.moved and not edit.swaps:
        is_of_links = part.way is Way.SORTED or edit.new.endswith(">")
        return ORDER if is_of_links and not part.is_under_another_heading else ""
    if not edit.swaps or keeps_its_words(edit):
        return ""
    old, new = _wording(edit)
    is_alike = _PUNCTUATION.sub("", old).casefold().split() == _PUNCTUATION.sub("", new).casefold().split()
    if is_alike and not any(map(str.isdigit, old)) and _leads_to_the_same(edit):
        return TYPOGRAPHY
    return BUILD_STAMP if is_build_stamp(old, new, part.is_at_the_foot) else ""


def menu_items(parts: list[Part]) -> list[Part]:
    """Those of a page's parts that are a link alone in a menu. One that keeps its label and leads elsewhere is none."""
    items = [
        part for part in parts if part.is_menu_item and not part.is_content and not any(map(_is_reworded, part.edits))
    ]
    came, went = ({label for part in items for label in _labels(side(part))} for side in (_added, _removed))
    return [
        part
        for part in items
        if (came & went).isdisjoint(_labels(_added(part) + _removed(part))) or _is_the_same_link(part, items)
    ]


def _is_reworded(edit: Edit) -> bool:
    """A link may be renamed. A new figure in it, or new words in a line with no link, is an edit like any other."""
    return has_a_new_figure(edit) or (edit.is_pair and bool(edit.swaps) and "<" not in edit.new)


def _labels(lines: list[str]) -> set[str]:
    """An icon's is empty."""
    return set(filter(terms, map(bare, lines))) or {"" for _ in lines}


def _added(part: Part) -> list[str]:
    return [edit.new for edit in part.edits if edit.new and (edit.swaps or not edit.moved)]


def _removed(part: Part) -> list[str]:
    return [edit.old for edit in part.edits if edit.old and (edit.swaps or not edit.moved)]


def _is_the_same_link(part: Part, items: list[Part]) -> bool:
    """As where it passed to another menu."""

    def stands_among(line: str, others: list[str]) -> bool:
        alike = [other for other in others if bare(other) == bare(line)]
        return not alike or any(_leads_to_the_same(Edit(other, line)) for other in alike)

    came, went = ([line for each in items[:200] for line in side(each)] for side in (_added, _removed))
    return all(stands_among(line, went) for line in _added(part)) and all(
        stands_among(line, came) for line in _removed(part)
    )
