"""Sums a story up in a sentence that can be a mail's subject."""

import re
from urllib.parse import unquote

from webmon.content.blocks import TARGET
from webmon.content.urls import origin_of
from webmon.content.values.reading import PRICE, Reading, how_it_changed
from webmon.diff.edits import Edit
from webmon.diff.words import Span, has_digit, skeleton, swaps
from webmon.stories.drafts import Draft
from webmon.stories.story import Kind
from webmon.stories.weight import WEIGHTY, weight_of
from webmon.stories.wording import bare, terms

_NAME, _QUOTED = 70, 50  # characters
_READ = 2_000  # characters; a line may have millions
_MANY = 8  # edits; with more, none of them stands for the rest
_WORD_BEFORE, _WORD_AFTER = (
    re.compile(r"(?:[^\s|]{1,15} ?)?[^\s|]{0,15}$"),
    re.compile(r"[^\s|]{0,15}(?: [^\s|]{1,15})?"),
)
_MARKS = " ¶|\uf0c1"  # the last is a heading's link to itself, in a common font of icons
_JOINED = 20  # characters between two changed words that are quoted as one


def headline_of(draft: Draft) -> str:
    name = _cut(draft.name, _NAME)
    if draft.kind is Kind.NEW:
        return f"Page is back: {name}" if draft.is_back else f"New page: {name}"
    if draft.kind is Kind.GONE:
        return f"Page removed: {name}"
    if draft.kind is Kind.MOVED:
        edited = ", and was edited" if draft.edits[draft.beside :] else ""
        return f"{name} moved to {_path(draft.url)}{edited}"
    if draft.kind is Kind.APPEARANCE:
        return f"{name} looks different" if draft.url else f"The look of {_pages(draft)} has changed"
    if draft.kind is Kind.REDESIGN:
        return f"The site has a new design, on {_pages(draft)}"
    if draft.kind is Kind.SITEWIDE:
        return f"On {_pages(draft)}, {draft.summary or _what_changed(draft.edits)}"
    if draft.forward:
        return f"{name} now redirects to {_cut(draft.forward.removeprefix(origin_of(draft.url)), _NAME)}"
    own = draft.edits[: len(draft.edits) - draft.beside]
    is_outweighed = (
        max(map(weight_of, own[:200]), default=0) < WEIGHTY <= max(map(weight_of, draft.edits[:200]), default=0)
    )
    what = draft.summary or _what_changed(draft.edits if is_outweighed or not own else own)
    return ": ".join(filter(None, (name, _cut(draft.subject, _QUOTED), what)))


def in_a_line(edit: Edit) -> str:
    """One edit with all the words, and the links, that changed."""
    if not edit.is_pair or (edit.moved and not edit.swaps):
        return f"{'Moved' if edit.moved else 'Added' if edit.new else 'Removed'}: {' '.join((edit.new or edit.old).split())}"
    sides = edit.old, edit.new
    if edit.swaps and max(map(len, sides)) > 2 * _QUOTED:
        spans = (Span(first.start, last.end) for first, last in zip(edit.swaps[0], edit.swaps[-1], strict=True))
        sides = _widened(edit.old, next(spans)), _widened(edit.new, next(spans))
    return "“{}” is now “{}”".format(*(_cut(side, 140) for side in sides))


def emptied(notice: list[str]) -> str:
    """Takes the lines that now stand in the place of a page's text."""
    said = [line for line in map(bare, notice) if len(_first_terms(line)) > 2]
    return f"all its text gave way to {_quoted(said[0])}" if said else "all its text was removed"


def relisted(came: list[str], went: list[str]) -> str:
    """Takes the leading lines of the entries that joined a listing, and of those that left."""
    told = []
    for leads, verb in ((came, "added"), (went, "removed")):
        named = _quoted(bare(leads[0])) if leads else ""
        told += (
            [f"{named} and {len(leads) - 1:,} more were {verb}"]
            if len(leads) > 1
            else [f"{named} was {verb}"]
            if leads
            else []
        )
    return "; ".join(told)


def revalued(changes: dict[str, tuple[Reading | None, Reading]], other_edits: int) -> str:
    """Takes each value's reading before and now. Numbers come first."""
    ordered = sorted(changes.items(), key=lambda each: (each[0] != PRICE, each[1][1].number is None))
    return "; ".join(how_it_changed(name, *pair) for name, pair in ordered[:2]) + _and_more(
        other_edits + len(ordered[2:])
    )


def _and_more(edits: int) -> str:
    return f", and {edits:,} more {'edits' if edits > 1 else 'edit'}" if edits else ""


def commented(lines: list[str]) -> str:
    return f"new comment {_quoted(max(map(bare, lines), key=len))}"


def _pages(draft: Draft) -> str:
    return f"{len(draft.also):,} pages" if len(draft.also) > 1 else "one page"


def _path(url: str) -> str:
    return _cut(unquote(url.removeprefix(origin_of(url))), _NAME)


def _what_changed(edits: list[Edit]) -> str:
    """Lines that stand together count as one edit, and so does one change of words that is made several times."""
    places = [edit for at, edit in enumerate(edits) if not (at and _continues(edits[at - 1], edit))]
    told = {_in_words(edit, with_context=False) for edit in places} if 1 < len(places) < 20 * _MANY else places
    if not told:
        return "the content changed"
    first = max(edits[: 20 * _MANY], key=lambda edit: (weight_of(edit) >= WEIGHTY or edit in places, weight_of(edit)))
    if len(places) > 2 and len({skeleton(bare(side)) for edit in places for side in (edit.old, edit.new)}) == 1 < len(
        told
    ):
        return f"the figure changed in lines such as {_quoted(bare(first.new))}"
    if len(told) > _MANY and weight_of(first) < WEIGHTY:
        what = "links" if all(map(_is_of_links, places)) else "the text"
        return f"{what} changed in {len(told):,} places"
    was, is_a_swap, now = _in_words(first, with_context=False).partition("\0")
    alike = {_in_words(edit) for edit in places[: 20 * _MANY] if _in_words(edit, False) == f"{was}\0{now}"}
    if len(alike) > 1 and is_a_swap and was and now:  # the words around it are true of one line alone
        return f"{_quoted(was)} is now {_quoted(now)}" + _and_more(len(told) - 1)
    return _in_words(first) + _and_more(len(told) - 1)


def _is_of_links(edit: Edit) -> bool:
    return TARGET.findall(edit.old) != TARGET.findall(edit.new) and len(_first_terms(edit.new)) < _MANY * 2


def _continues(previous: Edit, edit: Edit) -> bool:
    if (
        previous.is_pair
        or edit.is_pair
        or bool(previous.new) != bool(edit.new)
        or not _first_terms(previous.old + previous.new)
    ):
        return False
    return edit.new_at == previous.new_at + 1 if edit.new else edit.old_at == previous.old_at + 1


def _in_words(edit: Edit, with_context: bool = True) -> str:
    old, new = (bare(side.partition("\n")[0]) for side in (edit.old, edit.new))
    if not edit.is_pair or (edit.moved and not edit.swaps):
        text = new or old
        thing = "an image" if text.startswith("[image") else "a link or frame"
        named = _quoted(text) if _first_terms(text) or "<" not in edit.old + edit.new else thing
        return f"{named} {'moved' if edit.moved else 'was added' if edit.new else 'was removed'}"
    if edit.is_field and len(old + new) <= 3 * _QUOTED:
        return f"{old} -> {new.partition(': ')[2]}"
    changed = edit.swaps if (old, new) == (edit.old, edit.new) else swaps(old, new)
    if not changed:
        thing = "an image" if edit.new.count("[image") and not _first_terms(new.rpartition("]")[2]) else "a link"
        return f"{thing} changed" + (
            f" in {_quoted(new.removeprefix('[image').strip(' ]'))}" if _first_terms(new) else ""
        )
    # The swaps that are left once the noise is set aside come first.
    kept = {swap.new.of(edit.new) for swap in edit.swaps}
    changed = [swap for swap in changed if swap.new.of(new) in kept] or changed
    was, now = next((swap for swap in changed if _first_terms(swap.old.of(old) + swap.new.of(new))), changed[0])
    for later in (swap for swap in changed if swap.new.start >= now.end and swap.old.start >= was.end):
        if later.new.start - now.end <= _JOINED:
            was, now = Span(was.start, later.old.end), Span(now.start, later.new.end)
    if not with_context:
        return f"{was.of(old)}\0{now.of(new)}"
    if _quoted(old) == _quoted(new) and len(new) <= _QUOTED:
        return f"a mark changed beside {_quoted(new)}"
    if max(len(old), len(new)) <= _QUOTED * 2 // 3:
        return f"{_quoted(old)} is now {_quoted(new)}"
    if len(_first_terms(was.of(old) + now.of(new))) > 2 and not (was.of(old) and now.of(new)):
        return f"{_quoted(now.of(new))} was added" if now.of(new) else f"{_quoted(was.of(old))} was removed"
    if not (was.of(old) and now.of(new)):  # the words on both sides of the gap, with and without what filled it
        line, span = (new, now) if now.of(new) else (old, was)
        before, after = _around(line, span)
        longer, shorter = (
            before + span.of(line) + after,
            f"{before.rstrip()} {after.lstrip()}" if " " in before + after else before + after,
        )
        return f"{_quoted(shorter if line is new else longer)} is now {_quoted(longer if line is new else shorter)}"
    return f"{_quoted(_widened(old, was))} is now {_quoted(_widened(new, now))}"


def _around(line: str, span: Span) -> tuple[str, str]:
    """The word before it, and the word after."""
    before, after = _WORD_BEFORE.search(line[max(0, span.start - 40) : span.start]), _WORD_AFTER.match(line, span.end)
    return before[0].lstrip(" ,.;:") if before else "", after[0].rstrip(" ,.;:") if after else ""


def _widened(line: str, span: Span) -> str:
    """A long change needs no other words, and a number only those that follow it."""
    if span.end - span.start > _QUOTED // 2:
        return span.of(line)
    before, after = _around(line, span)
    return (before.rpartition(" ")[2] if has_digit(span.of(line)) and " " in after else before) + span.of(line) + after


def _quoted(text: str) -> str:
    return f"“{_cut(text.strip(_MARKS), _QUOTED)}”"


def _cut(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    head = text[: most - 1]
    return (head.rpartition(" ")[0] if " " in head[most // 2 :] else head).rstrip(" ,;:") + "…"


def _first_terms(text: str) -> tuple[str, ...]:
    return terms(text[:_READ])
