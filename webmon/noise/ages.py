"""Noise by age: "5 hours ago" grew by the time that passed, or turned into the date that it meant."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import product

from webmon.content.blocks import TARGET
from webmon.diff.words import LETTER, UNSPACED, Span, Swap, prose
from webmon.noise.clock import day_at
from webmon.noise.dates import Dates, times
from webmon.noise.rule import Doubt, Evidence, Mark, Rule, Visits
from webmon.noise.vocabulary import SECONDS, SPELLED, Vocabulary, load_vocabulary, plain

REASON = "an age that grew with time"

_COUNT = re.compile(rf"(?<![\d.,])(?:(?<![A-Za-z])|(?<=\d[dhm]))\d{{1,4}}(?:[.,]\d\d?)?(?![.,:]?\d)|{LETTER}+")
_EDGE = re.compile(rf"{LETTER}+|\d+|[{UNSPACED}]")
_JOINER = re.compile(r",? ?(?:\w{1,3} )?")
_HEDGE = re.compile(
    r"\b(?:about|around|over|almost|nearly|(?:less|more) than|environ|presque|etwa|fast|ca\.|circa|alrededor de|cerca de"
    r"|aproximadamente|ongeveer|około|около|почти) |大?[約约]",
    re.IGNORECASE,
)
_TIME_FOLLOWS = re.compile(r"\W{1,3}(?:\w{1,3} )?\d{1,2}[:h]\d\d")
_OLDEST = 50 * SECONDS["year"]
_REACH = 32  # characters on either side of a number
_ARTICLE = re.compile(r"an?|one|un[aeo]?|uma?|ei?n(e[mr])?|een|ett?", re.IGNORECASE)  # CLDR lists no word for "one"


@dataclass(frozen=True)
class _Age:
    span: Span
    language: str
    seconds: float
    unit: int
    past: bool
    numbered: bool = True
    stamped: bool = False  # the markup ties it to a moment
    places: int = 0  # of decimals

    @property
    def least(self) -> float:
        """Some sites round, and "yesterday" starts at midnight."""
        return max(0, self.seconds - self._step * (0.5 if self.numbered else 1))

    @property
    def most(self) -> float:
        return self.seconds + self._step

    @property
    def _step(self) -> float:
        return self.unit * 0.1**self.places


def _find(old: str, new: str, evidence: Evidence) -> list[Mark]:
    visits, vocabulary, stamped = evidence.visits, load_vocabulary(), evidence.stamped
    old_ages = _ages(old, vocabulary, stamped)
    if not old_ages or visits.elapsed <= 0:
        return []
    marks = []
    for was, now in product(old_ages, _ages(new, vocabulary, stamped)):
        same_kind = (was.language, was.past) == (now.language, now.past) and (was.past or was.numbered)
        fits = was.least + visits.elapsed < now.most and now.least < was.most + visits.elapsed
        is_vaguer = now.unit > was.unit and not now.numbered  # "yesterday" is "this week" too
        if not (same_kind and fits and (now.seconds >= was.seconds or is_vaguer)):
            continue
        marks.append(Mark(Swap(was.span, now.span), REASON, _doubt(was, now, new, visits)))
    return marks + _turned_into_dates(old, new, old_ages, visits, vocabulary)


def _doubt(was: _Age, now: _Age, line: str, visits: Visits) -> Doubt:
    close = visits.elapsed >= (now.seconds - was.seconds) / 2
    if not was.past:
        return Doubt.LENGTH
    if was.stamped or _stands_alone(line, now.span) or _TIME_FOLLOWS.match(line, now.span.end):
        return Doubt.NONE
    # In a sentence, "this week" to "last week", or "10 years ago" to "11 years ago", may have been typed.
    is_a_sentence = len(prose(line[: now.span.start] + line[now.span.end :])) > 2
    vague = is_a_sentence and not (was.numbered or now.numbered) and 0 in (was.seconds, now.seconds)
    sudden = was.unit == SECONDS["year"] and not close and len(prose(line[: now.span.start].rpartition("|")[2])) > 2
    return Doubt.LENGTH if vague or sudden else Doubt.NONE


def _turned_into_dates(old: str, new: str, ages: list[_Age], visits: Visits, vocabulary: Vocabulary) -> list[Mark]:
    clocks = [time.span for time in times(new, vocabulary) if not time.dotted]
    dates = Dates(new, vocabulary, clocks)
    marks: list[Mark] = []
    for age in {replace(age, language="") for age in ages if age.past and age.unit <= SECONDS["month"]}:
        timed = _TIME_FOLLOWS.match(old, age.span.end)
        # "Ends today" or "due this month" giving way to a date is an edit.
        if not age.numbered and (
            age.unit > SECONDS["day"]
            or not (age.seconds or timed or age.unit < SECONDS["day"] or _stands_alone(old, age.span))
        ):
            continue
        if age.seconds > _OLDEST:
            continue
        least, most = (age.least, age.most) if age.numbered else (age.seconds, age.seconds)
        first, last = day_at(visits.old - most, -12 * 3600), day_at(visits.old - least, 14 * 3600)
        for day in (first + timedelta(step) for step in range((last - first).days + 1)):
            for now in dates.spelling(day) or (dates.weekday(day) if timed else ()):
                later = [clock.end for clock in clocks if not timed and 0 <= clock.start - now.end <= 5]
                marks += (Mark(Swap(age.span, Span(now.start, end)), REASON) for end in (now.end, *later))
    return marks


def _stands_alone(line: str, span: Span) -> bool:
    before, after = TARGET.sub("", line[: span.start]).strip(), TARGET.sub("", line[span.end :]).strip(" .")
    return before[-1:] in ("", "|") and after[:1] in ("", "|")


def _ages(line: str, vocabulary: Vocabulary, stamped: frozenset[str]) -> list[_Age]:
    """Every reading of every age in the line; one text may have several, in several languages."""
    line = TARGET.sub(lambda target: "<" * len(target[0]), line)
    ages = _counted(_HEDGE.sub(lambda hedge: " " * len(hedge[0]), line), vocabulary)
    for first in ages[:]:  # "2 days, 3 hours ago"
        ages += (
            _Age(
                Span(first.span.start, second.span.end),
                first.language,
                first.seconds + second.seconds,
                second.unit,
                first.past or second.past,
            )
            for second in ages[:]
            if first.span.end <= second.span.start <= first.span.end + 6
            and (first.language == second.language and first.unit > second.unit)
            and _JOINER.fullmatch(line[first.span.end : second.span.start])
        )
    edges = [piece.span() for piece in _EDGE.finditer(line)]
    for at, (start, _) in enumerate(edges):
        for _, end in edges[at : at + 6]:
            for language, unit, count in vocabulary.phrases.get(plain(line[start:end]), ()):
                ages.append(_Age(Span(start, end), language, unit * count, unit, past=True, numbered=False))
    return list({_in_context(age, line, stamped) for age in ages})


def _in_context(age: _Age, line: str, stamped: frozenset[str]) -> _Age:
    text = age.span.of(line)
    hedges = _HEDGE.finditer(line, max(0, age.span.start - _REACH), age.span.start)
    span = Span(
        next((hedge.start() for hedge in hedges if hedge.end() == age.span.start), age.span.start), age.span.end
    )
    marked = not stamped.isdisjoint((text, text + ".", span.of(line)))
    return replace(age, span=span, past=age.past or marked, stamped=marked)


def _counted(line: str, vocabulary: Vocabulary) -> list[_Age]:
    ages = []
    for count in _COUNT.finditer(line):
        numeric = count[0][0].isdecimal()
        if not numeric and not _ARTICLE.fullmatch(count[0]) and count[0].lower() not in SPELLED:
            continue
        whole, _, decimals = count[0].replace(",", ".").partition(".")
        number = float(f"{whole}.{decimals}") if numeric else SPELLED.get(count[0].lower(), 1)
        start, end = count.span()
        ends = [end, *(piece.end() for piece in _EDGE.finditer(line, end, end + _REACH))]
        endings = [(at, found) for at in ends if (found := vocabulary.spans.get(plain(line[end:at])))]
        starts = [start, *(piece.start() for piece in _EDGE.finditer(line, max(0, start - _REACH), start))]
        for (last, beginnings), first in product(endings, starts):
            for language, unit, past in beginnings.get(plain(line[first:start]), ()):
                if numeric or (past and unit > SECONDS["second"]):
                    ages.append(_Age(Span(first, last), language, unit * number, unit, past, places=len(decimals)))
    return ages


RULE = Rule(_find, reads_times=True)
