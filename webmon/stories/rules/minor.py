"""Says why a change is minor. Whatever it cannot explain in full is news."""

import re
import unicodedata
from collections import Counter

from webmon.content.blocks import TARGET, Region
from webmon.diff.edits import Edit
from webmon.diff.listings import Way
from webmon.diff.words import in_target, swaps
from webmon.stories.addresses import is_document, is_same_thing
from webmon.stories.layout import Zone
from webmon.stories.parts import Part
from webmon.stories.rules.stamps import is_build_stamp
from webmon.stories.wording import bare, terms

SAME_THING = "It is the same thing at another address."
TYPOGRAPHY = "Only the typography differs."
CONSENT = "It is a consent dialog, or the frame of one."
ADDRESSES = "Only addresses changed, outside the page's own content."
STRAY_MARK = "It is a stray mark, with no words."
ORDER = "Only the order changed, outside the page's own content."
BUILD_STAMP = "It is a build stamp."

_PLAIN = str.maketrans(
    {**dict.fromkeys("‘’‚‛`´ʼ‹›", "'"), **dict.fromkeys("“”„‟«»", '"'), **dict.fromkeys("‐‑‒–—―−", "-"), "…": "..."}
    | {"ﬁ": "fi", "ﬂ": "fl", "，": ",", "：": ":", "；": ";", "（": "(", "）": ")", "！": "!", "？": "?", "\ufe0f": ""}
)
_MOST_MATCHED = 20  # targets
_DASH = re.compile(r"(?<=[^\W\d]) ?-{1,3} ?(?=[^\W\d])")
_LEFT_BY_CODE = re.compile(r"""[;,.>"'`)}\]\s]+""")


def why_minor(part: Part, is_furniture: bool) -> str:
    if part.is_consent:
        return CONSENT
    if part.region is Region.FIELD:
        return ""
    reasons = [_of_any_edit(edit) or _beside_the_content(part, edit, is_furniture) for edit in part.edits]
    return Counter(reasons).most_common(1)[0][0] if all(reasons) else ""


def _plain(line: str) -> str:
    return _DASH.sub("-", bare(line).translate(_PLAIN))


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
    return _plain("".join([*pieces, edit.new[at:]]) if is_sifted else edit.old), _plain(edit.new)


def _says_the_same(edit: Edit) -> bool:
    only_targets = all(in_target(edit.new, swap.new) and in_target(edit.old, swap.old) for swap in edit.swaps)
    if only_targets or bare(edit.old) == bare(edit.new):
        return True
    return not (edit.old + edit.new).isascii() and not swaps(*_wording(edit))  # in code, -f is not --f


def _of_any_edit(edit: Edit) -> str:
    if edit.moved or not (edit.swaps and _says_the_same(edit) and _leads_to_the_same(edit)):
        return ""
    return TYPOGRAPHY if TARGET.findall(edit.old) == TARGET.findall(edit.new) else SAME_THING


def _symbols(line: str) -> list[str]:
    """Such as a tick or a red light, which say as much as a word."""
    return [each for each in line if each > "\u2000" and unicodedata.category(each) == "So"]


def _beside_the_content(part: Part, edit: Edit, is_furniture: bool) -> str:
    if part.zone is Zone.OWN and not (is_furniture or part.is_past_furniture):
        return ""
    if edit.is_pair and _symbols(edit.old) != _symbols(edit.new):
        return ""
    if not (terms(edit.old) or terms(edit.new)):
        if is_furniture or part.zone is Zone.SHARED or part.is_past_furniture:
            return ADDRESSES if "<" in edit.old + edit.new else STRAY_MARK
        return STRAY_MARK if part.zone is Zone.EDGE and _LEFT_BY_CODE.fullmatch(edit.old + edit.new) else ""
    if not is_furniture:
        return ""
    if part.way is Way.SORTED or (edit.moved and not edit.swaps):
        return ORDER
    if not edit.swaps:
        return ""
    if _says_the_same(edit):
        linked = set(TARGET.findall(edit.new)).difference(TARGET.findall(edit.old))
        return "" if any(is_document(each[1:-1]) for each in linked) else ADDRESSES  # such as this year's terms
    old, new = _wording(edit)
    if terms(old) == terms(new) and not any(map(str.isdigit, old)):
        return TYPOGRAPHY
    return BUILD_STAMP if is_build_stamp(old, new, part.is_at_the_foot) else ""
