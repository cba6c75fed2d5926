"""What a rule is given, and what it gives."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import islice

from webmon.stories.context import spread_of
from webmon.stories.events import Moves
from webmon.stories.parts import ChangedPage, Part
from webmon.stories.redesign import Design
from webmon.stories.restless import RestlessPlaces
from webmon.stories.site import Pages
from webmon.stories.story import Event, Kind
from webmon.stories.wording import Source


@dataclass(frozen=True)
class Claim:
    """A part belongs to an event, or wherever another part does; or it is minor, for a reason."""

    part: Part
    goes_with: Event | Part | None = None
    why: str = ""


Rule = Callable[["Case"], Iterable[Claim]]


class Case:
    """A run's changes, and the claims that earlier rules have made. A rule only reads it."""

    def __init__(
        self,
        pages: Pages,
        edited: list[ChangedPage],
        comings: dict[str, ChangedPage],
        moves: Moves,
        places: RestlessPlaces,
        redesign: tuple[Event, Design] | None,
    ) -> None:
        """`comings` are the pages that came or went, by `page_key`. `edited` includes those that moved."""
        self.pages, self.edited, self.comings = pages, edited, comings
        self.moves, self.places, self.redesign = moves, places, redesign
        self.spread = spread_of(edited)
        self.claims: dict[Part, Claim] = {}
        every = (*edited, *comings.values())
        self.page_of = {each: page for page in every for part in page.parts for each in (part, *part.links)}
        self._lines = {link: part for page in edited for part in page.parts for link in part.links}
        # A page's event stands while some of its content is unclaimed. After that, it goes where the last of it went.
        self._unclaimed = {
            page.event: {leaf for leaf in page.leaves if leaf.is_content}
            for page in every
            if page.event.kind is not Kind.MOVED
        }
        self._heirs: dict[Event, Part] = {}
        self._claims_before: dict[Rule, int] = {}

    def is_open(self, part: Part) -> bool:
        """A line of links is open while any of its links is."""
        if part in self.claims or self._lines.get(part) in self.claims:
            return False
        return not (part.links and all(link in self.claims for link in part.links))

    def open_parts(self, page: ChangedPage) -> list[Part]:
        return list(filter(self.is_open, page.parts))

    def open_leaves(self, page: ChangedPage) -> list[Part]:
        return list(filter(self.is_open, page.leaves))

    def each_open_part(self) -> Iterator[tuple[ChangedPage, Part]]:
        return ((page, part) for page in self.edited for part in self.open_parts(page))

    def each_open_leaf(self) -> Iterator[tuple[ChangedPage, Part]]:
        return ((page, part) for page in self.edited for part in self.open_leaves(page))

    def source(self, key: str, is_now: bool) -> Source:
        """What the page that now has this `page_key` says, or said where it then stood."""
        return self.pages.source(key if is_now else self.moves.before(key), not is_now)

    def claim_on(self, part: Part) -> Claim | None:
        return self.claims.get(self._lines.get(part, part)) or self.claims.get(part)

    def echoed(self, part: Part) -> Event | None:
        """The event at which the claim on it ends. One that only leads back to its page by way of others explains nothing."""
        claim = self.claim_on(part)
        end = [*self._way_from(claim.goes_with)][-1] if claim and claim.goes_with else None
        is_its_own = end is self.page_of[part].event and not (
            claim and isinstance(claim.goes_with, Part) and self.is_open(claim.goes_with)
        )
        return end if isinstance(end, Event) and not is_its_own else None

    def subjects(self) -> list[ChangedPage]:
        """The pages that came or went, and are news in their own right."""
        return [page for page in self.comings.values() if not (page.event.why or page.event in self._heirs)]

    def _way_from(self, step: Event | Part | None) -> Iterator[Event | Part]:
        """It ends at an event, or at a part that is minor."""
        while step:
            yield step
            if isinstance(step, Event):
                step = self._heirs.get(step)
            elif self.is_open(step):
                yield self.page_of[step].event
                return
            else:
                claim = self.claim_on(step)
                step = claim.goes_with if claim else step.links[0]

    def decide(self, rules: Sequence[Rule]) -> None:
        """The first claim on a part holds."""
        for rule in rules:
            self._claims_before[rule] = len(self.claims)
            for claim in list(rule(self)):
                if self.is_open(claim.part) and (claim.why or self._ends_at_an_event(claim)):
                    self._accept(claim)

    def _ends_at_an_event(self, claim: Claim) -> bool:
        """Two pages cannot each be nothing but the other's echo."""
        part, event = claim.part, self.page_of[claim.part].event
        itself, way = {part, self._lines.get(part), *part.links}, [*self._way_from(claim.goes_with)]
        is_the_last = bool(self._unclaimed.get(event)) and itself.issuperset(self._unclaimed[event])
        return isinstance(way[-1], Event) and itself.isdisjoint(way) and not (is_the_last and event in way)

    def _accept(self, claim: Claim) -> None:
        part, event = claim.part, self.page_of[claim.part].event
        self.claims[part] = claim
        if unclaimed := self._unclaimed.get(event):
            unclaimed.difference_update((part, *part.links))
            if not unclaimed:
                self._heirs[event] = part

    def before(self, rule: Rule) -> "Case":
        """The case with the parts open that were so when this rule had its turn."""
        earlier = copy(self)
        earlier.claims = dict(islice(self.claims.items(), self._claims_before[rule]))
        return earlier
