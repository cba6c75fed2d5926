"""Lays a tree's text out as lines: one for each block or table row.

It works on the parser's own serialisation, which is regular enough for one split. That is several times
faster than walking the tree in Python.
"""

import re
from itertools import repeat

from webmon.content.document import tidy_lines, visible

_BREAK, ROW, _CELL, _HEADING, _PRE, _END_PRE = "\x01", "\x02", "\x03", "\x04", "\x05", "\x06"
_END_INLINE, _INLINE = "\x07", "\x08"
_BLOCKS = (
    "address article aside blockquote caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form header legend li main menu nav ol optgroup option p section summary ul br hr"
)
_AROUND = {
    **dict.fromkeys(_BLOCKS.split(), (_BREAK, _BREAK)),
    **{f"h{rank}": (f"{_BREAK}{_HEADING}{rank}", _BREAK) for rank in range(1, 7)},
    **dict.fromkeys(("pre", "textarea", "listing"), (_BREAK + _PRE, _END_PRE + _BREAK)),
    **dict.fromkeys(("button", "label", "text", "input"), (" ", " ")),
    **dict.fromkeys(("del", "s", "strike"), ("~~", "~~")),
    **dict.fromkeys(("td", "th"), ("", _CELL)),
    **dict.fromkeys("span a b i em strong small big font time data mark code bdi ins".split(), (_INLINE, _END_INLINE)),
    "tr": (ROW, ROW),
    "sup": ("^(", ")"),
}
LINE_TAGS = frozenset(tag for tag, (opening, _) in _AROUND.items() if opening.startswith((_BREAK, ROW)))
_MARKS = {slash + tag: mark for tag, marks in _AROUND.items() for slash, mark in zip(("", "/"), marks, strict=True)}
TAG = re.compile(r'<(?:!--.*?-->|([^\s>]++)[^">]*+(?:"[^"]*+"[^">]*+)*+>)', re.DOTALL)
_ESCAPES = (("&lt;", "<"), ("&gt;", ">"), ("&nbsp;", " "), ("&amp;", "&"))
_PREFORMATTED = re.compile(f"{_PRE}[^{_END_PRE}]*")
_LAST_CELL = re.compile(rf"{_CELL}\s*(?={ROW}|\Z)")
# Style sheets space elements that stand side by side, so their words are apart to a reader.
_SIDE_BY_SIDE = re.compile(rf"{_END_INLINE}(?<=\w.){_END_INLINE}*{_INLINE}+(?=\w)")
_RANK = re.compile(f"{_HEADING}([1-6])")


def marked_text(serialised: str) -> str:
    """The text, with a control character wherever a line, row, cell or heading begins."""
    pieces = TAG.split(serialised)
    pieces[1::2] = map(_MARKS.get, pieces[1::2], repeat(""))
    text = _SIDE_BY_SIDE.sub(" ", "".join(pieces)).replace(_INLINE, "").replace(_END_INLINE, "")
    for escape, character in _ESCAPES if "&" in text else ():
        text = text.replace(escape, character)
    return text


def lines_and_headings(text: str) -> tuple[list[str], dict[str, int]]:
    text = visible(text)
    if _PRE in text:
        text = _PREFORMATTED.sub(lambda block: block[0].replace("\n", _BREAK), text)
        text = text.replace(_PRE, "").replace(_END_PRE, "")
    if _CELL in text:  # blocks at a cell's edge do not split its row
        text = " | ".join(cell.strip(_BREAK + " \t\r\n") for cell in _LAST_CELL.sub("", text).split(_CELL))
    blocks = text.replace(ROW, _BREAK).split(_BREAK)
    headings = {}
    for number, block in enumerate(blocks if _HEADING in text else ()):
        if _HEADING in block:
            blocks[number] = _RANK.sub("", block)
            if (rank := _RANK.match(block)) and (line := " ".join(blocks[number].split())):
                headings[line] = int(rank[1])
    return [line for line in tidy_lines(blocks) if line[0] != "|" or line.strip("| ")], headings
