"""Finds the places in a line that spell a given day or time, in any language and order.

Nothing is parsed. The moment is known, so each word is only asked whether it is a part of it.
"""

import re
from dataclasses import dataclass
from datetime import date

from webmon.diff.words import LETTER, UNSPACED, Span
from webmon.noise.vocabulary import Vocabulary, plain

_PIECE = re.compile(rf"\d+|{LETTER}+|[{UNSPACED}]")
_TIME = re.compile(
    r"(?:(?<![\d:])|(?<=\d{4}:))(?<!\d\.)(?<![\d ][+-])(?<!^[+-])(\d{1,2})(?:[:.hu]|%3A| h |[時时시点] ?)(\d\d|\d(?=[分분]))"
    r"(?:(?:[:.m]|%3A|[分분] ?)(\d\d|\d(?=[秒초]))(?:[.,]\d+)?)?(?!\d)"
)
_STAMP = re.compile(r"(?<![\d.])(?:(20\d{6})[T_-]?(\d\d)(\d\d)(\d\d)?|(\d{10})(?:\d{3}|\d{6}|\.\d+)?)(?!\d)")
_LONGEST_NAME = 8  # pieces, as in a Thai month
_FILLER = 3  # letters: "th", "of", "de", "年"


@dataclass(frozen=True)
class Time:
    span: Span
    seconds: tuple[int, ...]  # into the day; two readings for a twelve-hour clock with no "pm"
    exact: bool  # shows seconds
    dotted: bool  # as "15.23", which may as well be a price or a date

    @property
    def is_round(self) -> bool:
        """Whether it is a round time, such as people write for opening hours."""
        return self.seconds[0] % 300 == 0


def times(line: str, vocabulary: Vocabulary) -> list[Time]:
    found = []
    for match in _TIME.finditer(line):
        hour, minute, second = (int(part or 0) for part in match.groups())
        if hour > 23 or minute > 59 or second > 59:
            continue
        span, halves = _with_half(line, Span(*match.span()), vocabulary) if 0 < hour <= 12 else (None, [])
        dotted = "." in match[0][:3] and not (span or re.match(r" ?(Uhr|uur|h)\b", line[match.end() :]))
        hours = [hour % 12 + half for half in halves] or [hour]
        seconds = tuple(each * 3600 + minute * 60 + second for each in hours)
        found.append(Time(span or Span(*match.span()), seconds, match[3] is not None, dotted))
    return found


def _with_half(line: str, span: Span, vocabulary: Vocabulary) -> tuple[Span | None, list[int]]:
    for length in range(7, 1, -1):
        after, before = line[span.end : span.end + length], line[max(0, span.start - length) : span.start]
        if (halves := vocabulary.halves.get(plain(after))) and not line[span.end + length :][:1].isalpha():
            return Span(span.start, span.end + len(after.rstrip())), halves
        if not before.isascii() and (halves := vocabulary.halves.get(plain(before))):
            return Span(span.start - len(before.lstrip()), span.end), halves
    return None, []


def stamps(line: str) -> list[tuple[Span, float]]:
    """Unix times and compact ones such as 20260312174251, in seconds, as if they were UTC."""
    found = []
    for match in _STAMP.finditer(line):
        if match[5]:
            found.append((Span(*match.span()), float(match[5])))
            continue
        try:
            day = date(int(match[1][:4]), int(match[1][4:6]), int(match[1][6:]))
        except ValueError:
            continue
        hour, minute, second = (int(part or 0) for part in match.group(2, 3, 4))
        found.append((Span(*match.span()), (day - date(1970, 1, 1)).days * 86400 + hour * 3600 + minute * 60 + second))
    return found


class Dates:
    """A line's numbers and names, ready to be asked for any day."""

    def __init__(self, line: str, vocabulary: Vocabulary, taken: list[Span]) -> None:
        self._line = line
        self._vocabulary = vocabulary
        for span in taken:  # a time's digits are not a date's, though it may stand in the middle of one
            line = line[: span.start] + " " * (span.end - span.start) + line[span.end :]
        self._bare = line
        self._pieces = self._named([Span(*piece.span()) for piece in _PIECE.finditer(line)])
        self._last_digits = {int(text[-2:]) for _, text in self._pieces if text.isdecimal()}

    def _named(self, spans: list[Span]) -> list[tuple[Span, str]]:
        """Joins the pieces of names such as "星期四" and "quinta-feira"."""
        pieces = []
        at = 0
        while at < len(spans):
            for count in range(min(_LONGEST_NAME, len(spans) - at), 0, -1):
                span = Span(spans[at].start, spans[at + count - 1].end)
                text = plain(span.of(self._bare))
                if count == 1 or text in self._vocabulary.months or text in self._vocabulary.weekdays:
                    break
            pieces.append((span, text))
            at += count
        return pieces

    def spelling(self, day: date) -> list[Span]:
        """Each run of pieces that gives this day's number and month, and names no other year."""
        found: list[Span] = []
        at = 0 if day.day in self._last_digits else len(self._pieces)
        while at < len(self._pieces):
            run = self._run_from(at, day)
            if run and not self._beside_another_year(at, run[-1]):
                found.append(Span(self._pieces[at][0].start, self._pieces[run[-1]][0].end))
                at = run[-1]
            at += 1
        return found

    def weekday(self, day: date) -> list[Span]:
        return [
            span
            for span, text in self._pieces
            if len(text) > 2 and day.weekday() in self._vocabulary.weekdays.get(text, ())
        ]

    def _run_from(self, first: int, day: date) -> list[int]:
        run: list[int] = []
        readings: set[frozenset[str]] = {frozenset()}
        for at in range(first, min(first + 14, len(self._pieces))):
            span, text = self._pieces[at]
            if run and len(self._bare[self._pieces[at - 1][0].end : span.start].strip()) > 2:
                break
            parts = self._parts(text, day)
            if wider := {reading | part for reading in readings for part in parts if reading.isdisjoint(part)}:
                run.append(at)
                readings = wider
            elif not run or text.isdigit() or len(text) > (_FILLER if text.isascii() else 5) or at - run[-1] > 3:
                break
        whole = any(reading >= {"day", "month"} for reading in readings)
        return (
            run
            if whole and not _is_decimal(Span(self._pieces[first][0].start, self._pieces[run[-1]][0].end), self._line)
            else []
        )

    def _parts(self, text: str, day: date) -> list[frozenset[str]]:
        if text.isdecimal():
            if len(text) == 8 and int(text) == int(f"{day:%Y%m%d}"):
                return [frozenset({"year", "month", "day"})]
            number = int(text) if len(text) <= 4 else -1
            short = len(text) <= 2
            year = number in (day.year, day.year + 543) or (len(text) == 2 and number == day.year % 100)
            fits = {"day": short and number == day.day, "month": short and number == day.month, "year": year}
        else:
            fits = {  # Hebrew joins "in" to the month's name
                "month": day.month in self._vocabulary.months.get(text.removeprefix("ב"), ()),
                "weekday": day.weekday() in self._vocabulary.weekdays.get(text, ()),
            }
        return [frozenset({part}) for part, fit in fits.items() if fit]

    def _beside_another_year(self, first: int, last: int) -> bool:
        start, end = self._pieces[first][0].start, self._pieces[last][0].end
        before = re.search(r"(?:(?:19|20)\d\d[年년]? ?|\d[./-])$", self._bare[max(0, start - 7) : start])
        after = re.match(r"(?:st|nd|rd|th)?[.,]? (?:del? )?(?:19|20)\d\d\b|[./-]\d", self._bare[end : end + 14])
        inside = re.search(r"\d{4}", self._bare[start:end])
        return bool(not inside and (before or after))


def is_two_numbers(text: str) -> bool:
    return re.fullmatch(r"\d+\W+\d+", text) is not None


def _is_decimal(span: Span, line: str) -> bool:
    """Two bare numbers make a date only around a slash or a dash, or as "12.3."."""
    pair = re.fullmatch(r"\d+(\W+)\d+", span.of(line))
    return pair is not None and pair[1] not in ("/", "-") and not (pair[1][0] == "." and line[span.end :][:1] == ".")
