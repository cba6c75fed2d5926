"""What a noise rule is, what it is given, and what it gives."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from webmon.diff.words import Swap


class Doubt(StrEnum):
    """The kind of a value that chance could explain too. It counts as noise only where that has happened before."""

    NONE = ""
    DATE = "date"
    TIME = "time"
    LENGTH = "length"  # of time, such as "14 days", which does not say "ago"
    WRITTEN_DATE = "written date"  # in a sentence, where someone may well put the day of a visit


@dataclass(frozen=True)
class Mark:
    """A difference that a rule can explain."""

    swap: Swap
    reason: str
    doubt: Doubt = Doubt.NONE
    zone: int | None = None  # of a doubtful time, in seconds east of UTC


@dataclass(frozen=True)
class Visits:
    """When the two versions were served, by the server's clock."""

    old: float
    new: float

    @property
    def elapsed(self) -> float:
        return self.new - self.old


@dataclass(frozen=True)
class Evidence:
    visits: Visits
    stamped: frozenset[str] = frozenset()  # texts that the markup ties to a moment
    picked: bool = False  # the user chose this content with `select`


@dataclass(frozen=True)
class Rule:
    """`find` takes a line as it was and as it is, and marks the differences that it can explain."""

    find: Callable[[str, str, Evidence], list[Mark]]
    reads_times: bool = False  # it is given only the text around numbers and words for time, which bounds its work
    applies_to_picked: bool = False
