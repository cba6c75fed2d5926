"""Everything that belongs to one site's run."""

import json
import time
from collections import deque
from dataclasses import astuple, dataclass, replace
from functools import cached_property, partial

from webmon.compare.clock import Visits
from webmon.compare.edits import diff
from webmon.compare.noise import Evidence, find_marks
from webmon.compare.places import short_hash
from webmon.compare.vocabulary import load_vocabulary
from webmon.config import Config
from webmon.content.challenge import is_shell
from webmon.content.document import Capture, Document
from webmon.content.fields import field_lines, stored_values
from webmon.content.filters import Filters
from webmon.content.kinds import RENDERED, is_html
from webmon.content.reader import READER_VERSION, read_stored
from webmon.content.urls import WEB_SCHEMES, identity, likeness, origin_of
from webmon.crawl.actions import without_tokens
from webmon.crawl.duplicates import Duplicates
from webmon.crawl.fresh import FreshParameters
from webmon.crawl.frontier import Frontier, Level
from webmon.crawl.latecomers import Latecomers
from webmon.crawl.passing import Passed
from webmon.crawl.session import Session
from webmon.report.text import counted
from webmon.run.arguments import Arguments
from webmon.run.coverage import depth_notes, duplicate_notes, passed_over_notes
from webmon.run.failures import SIGNED_OUT
from webmon.run.ledger import Ledger
from webmon.run.pages import Difference, Page, Sample, Visit
from webmon.run.queue import VisitQueue, Waiting
from webmon.run.route import Route
from webmon.run.spool import Spool
from webmon.run.survey import Survey
from webmon.store.hints import Hint
from webmon.store.hold import SiteHold
from webmon.store.rows import PageState, State
from webmon.store.staging import Staging

_NOTHING = Document([]).checksum
_LANGUAGE = "en, *;q=0.5"
_LOOK_UP = 500  # stored pages fetched in one query


@dataclass(frozen=True)
class HookUse:
    """What a run needs to know of its hooks."""

    marks: tuple[str, ...] = ()
    follows_links: bool = True
    names: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.marks)


class SiteRun:
    """Hands out the visits level by level, then the unlinked pages, then the pages that were held.

    A page that differs is held until the crawl is over, because its verdict depends on the rest of the site.
    """

    def __init__(
        self,
        hold: SiteHold,
        config: Config,
        arguments: Arguments,
        depth_limit: int,
        window: int,
        hooks: HookUse,
        only: list[Hint] | None = None,
    ) -> None:
        self.session = Session(only_to=origin_of(arguments.start) if arguments.credentials else "")
        self.staging = Staging(hold, arguments.start, arguments.as_given() | {"depth": depth_limit})
        self.public = self.staging.site.public
        if self.public:
            config, hooks = replace(config, max_pages=config.public_max_pages), HookUse()
        self.hooks = hooks
        self.config = config
        self.arguments = arguments
        self.recipe = short_hash(json.dumps([READER_VERSION, astuple(arguments.filters), hooks.marks]))
        self.fault = ""  # once set, the run hands out nothing more
        self.watched = self.staging.watched
        memory = self.staging.site.memory
        self.language: str = config.accept_language or memory.get("language") or _LANGUAGE
        self.route = Route(arguments, memory.get("route"))
        self.fresh = FreshParameters(memory.get("fresh", ()), bool(arguments.credentials))
        self.frontier = Frontier(depth_limit, config, self.watched, self.route.admits, self.route.rules, self.fresh)
        self.latecomers = Latecomers(memory.get("unread", ()), self.staging.baseline)
        self._duplicates = Duplicates()
        self._dropped = self._late = 0  # stored pages that are now passed over; latecomers that have answered
        self.ledger = Ledger(self.staging, config, self.recipe, keeps_every_body=bool(arguments.filters or hooks))
        self.survey = Survey()
        self.skew = 0.0  # how far the server's clock is ahead of ours
        self.why_down = ""
        self.skipped = 0
        self.began_at = time.time()
        self._shells = 0
        self.number: int = self.staging.site.memory.get("runs", 0) + 1  # among the site's finished runs
        self._home_captures: list[Capture] = []
        self._home_pages: list[Document] | None = None
        self._selections: set[bool | None] = set()
        self.notes: list[str] = []  # for the summary
        self._window = (
            window if arguments.start.startswith(WEB_SCHEMES) else min(window, 2)
        )  # those servers take few connections
        self._spool = Spool(config.home)
        self._queue = VisitQueue(self._window, self._visits)
        self._provisional: dict[str, str] = {}  # by identity: held pages whose depth may yet be lowered
        self._held: deque[str] = deque()
        self._newcomers: dict[str, list[str]] = {}  # by likeness
        self._respelled: list[PageState] = []
        self._unsettled = 0  # pages handed out that are neither held nor through the pipelines
        self._depth = 0
        self._sought_unlinked = False
        self.depth_limit = depth_limit
        self.partial = only is not None  # it checks the pages that a notice named, and follows nothing
        if only is None:
            self.frontier.add([arguments.start], 0)
        else:
            self._start_from(only)

    def _start_from(self, named: list[Hint]) -> None:
        """Where the depth limit cut the last crawl, an unknown page is news only if it has been made since."""
        spelled = {likeness(url): url for url in self.watched}  # a sender says /a/index.html for /a/
        cut_at = self.staging.site.memory.get("cut_at", 0)
        self.route.entrances.update(self.route.hops)
        passed = self.staging.last_passed_over  # a notice shows none of the markup that may have been the reason
        for given, new_at in named:
            url = given if given in self.watched else spelled.get(likeness(given), given)
            if without_tokens(url) in passed and not self.route.rules.allows_action(url):
                continue
            if url in self.watched or (new_at >= cut_at and not self.public):
                self.frontier.add([url], self.watched.get(url, 1))

    @property
    def pending(self) -> int:
        return len(self._queue) + len(self._spool) + self._unsettled

    @property
    def is_complete(self) -> bool:
        return self._sought_unlinked and not self.pending

    @property
    def is_waiting_for_answers(self) -> bool:
        return self._queue.least_open_depth is not None

    def has_work(self) -> bool:
        """Whether `take` would give something now."""
        if self.fault:
            return False
        if not self._held and self._queue.is_level_over:
            self._advance()
        if self._held:
            return self._unsettled < self._window
        return self._queue.has_waiting and self._queue.has_room

    def take(self) -> Visit | Page | None:
        """The next page to fetch, or a held one to judge. Each must later be settled."""
        while self.has_work():
            if not self._held:
                self._unsettled += 1
                return self._queue.take()
            page = self._spool.pop(self._held.popleft())
            self._provisional.pop(identity(page.visit.url), None)
            if not self._is_mere_alias(page):
                self._unsettled += 1
                return page
            self.ledger.record_alias(page)
        return None

    def _visits(self, batch: list[Waiting]) -> list[Visit]:
        states = self.staging.states([url for url, _, _ in batch])
        return [
            Visit(
                url, depth, states.get(url), linked, url in self.route.entrances, None, self.frontier.spelling_of(url)
            )
            for url, depth, linked in batch
        ]

    def settle(self) -> None:
        self._unsettled -= 1

    def skip(self, visit: Visit) -> None:
        """For a visit that was handed out and will not be made. The page stays as it is stored."""
        self.skipped += 1
        self.ledger.record_skip(visit, self.skew)
        self._queue.done(visit)
        self._unsettled -= 1

    def put_off(self, visit: Visit, seconds: float) -> None:
        self._queue.put_off(visit, seconds)
        self._unsettled -= 1

    def write_off(self) -> None:
        """For when the engine is idle: whatever is still out was dropped by some other component."""
        self._queue.write_off()
        self._unsettled = 0

    def _advance(self) -> None:
        if self._unsettled and not self.hooks.follows_links:
            return  # the hooks are still picking the next level
        giving_up = not self.partial and self._depth >= 1 and self.survey.nothing_answers
        while not (giving_up or self._queue.has_waiting) and (level := self._next_level()):
            self._begin(level)
        if self._unsettled or self._queue.has_waiting or self._queue.resume():
            return
        if not (self._sought_unlinked or giving_up):
            self._sought_unlinked = True
            for url in self._unlinked():
                self._queue.add([url], self.watched[url], linked=False)
        if not self._queue.has_waiting:
            self.why_down = "" if self.partial else self.survey.why_down()
            self._held.extend(self._spool.urls())

    def _next_level(self) -> Level | None:
        level, open_depth = self.frontier.next_level(), self._queue.least_open_depth
        if open_depth is None:
            return level or self.frontier.next_crowd()
        if level:
            self.frontier.leave_open(open_depth)
        return level

    def _begin(self, level: Level) -> None:
        self._depth = level.depth
        self._queue.add(level.urls, level.depth)
        for url in filter(None, map(self._provisional.get, level.lowered)):
            page = self._spool.pop(url)
            self._lower(page)
            self._spool.put(page)

    def _lower(self, page: Page) -> None:
        """A shorter path to a page is a shorter path to its links too."""
        if (depth := self.frontier.depth_of(page.visit.url)) < page.visit.depth:
            page.visit.depth = depth
            self.follow(page.visit, page.sample)

    def _unlinked(self) -> list[str]:
        """Watched pages that this run would have reached if they were still linked."""
        for known in self._respelled:
            self._pass_on(known)
        if self.partial or self.frontier.over_page_limit or not self.hooks.follows_links:
            return []
        unreached = sorted(
            url
            for url, depth in self.watched.items()
            if url not in self.frontier and self.frontier.reaches(depth) and (depth == 0 or url in self.route.scope)
        )
        unlinked = []
        for at in range(0, len(unreached), _LOOK_UP):
            for url, known in sorted(self.staging.states(unreached[at : at + _LOOK_UP]).items()):
                if why := self.frontier.why_dropped(url):
                    self.frontier.passed.note(url, why)
                    self.ledger.retire(known, quietly=True)
                    self._dropped += known.state == State.LIVE
                elif known.state == State.ALIAS or self._pass_on(known) or self.fresh.address(url) != url:
                    self.ledger.retire(known, quietly=True)
                elif self.ledger.has_been_unlinked_too_long(known, self.skew):
                    self.ledger.retire(known, quietly=False)
                elif self.frontier.claim(url, known.depth):
                    unlinked.append(url)
        return unlinked

    def _pass_on(self, known: PageState) -> bool:
        """Gives a page's stored version to its new spelling, so that a move to https is no news."""
        heirs = self._newcomers.get(likeness(self.fresh.address(known.url)), [])
        if len(heirs) != 1:
            return False
        page = self._spool.pop(heirs.pop())
        page.visit.known = known
        page.visit.old_fields = field_lines(stored_values(known.results)) if self.hooks else None
        self._examine(page)
        self._spool.put(page)
        return True

    def receive(self, visit: Visit, samples: list[Sample]) -> list[Page]:
        """Takes a visit's answer: its own sample and, after a redirect, those of the addresses it led to."""
        self._queue.done(visit)
        visit.depth = self.frontier.depth_of(visit.url)
        pages = [Page(visit, samples[0])]
        for sample in samples[1:]:
            if self.frontier.claim(sample.url, visit.depth):
                self._unsettled += 1
                known = self.staging.states([sample.url]).get(sample.url)
                pages.append(Page(replace(visit, url=sample.url, known=known, fresh_spelling=""), sample))
        for page in pages:
            self.follow(page.visit, page.sample)
            if visit.is_start and page.sample.capture:
                self._home_captures.append(page.sample.capture)
        return pages

    def follows_links_of(self, visit: Visit) -> bool:
        return visit.linked and not self.partial and self.arguments.scope != "page" and self.hooks.follows_links

    def follow(self, visit: Visit, sample: Sample) -> None:
        """A page that failed or answered 304 leads where its stored version does."""
        source = sample.document or visit.stored
        if source is None or not visit.linked or self.partial:
            return
        leads = source.leads
        if isinstance(source, PageState) and source.recipe != self.recipe:  # an older reader knew no buttons
            leads = self.stored_document(visit).leads
        forward = source.forward or sample.refresh
        if forward and not (visit.is_start and self.route.newly_leads_home(visit, sample)):
            self._follow_forward(visit, sample, forward)
        if self.arguments.filters.assets:  # they are part of the page, so they add no depth
            self.route.embed(leads.assets)
            self.frontier.add(leads.assets, visit.depth)
        links: tuple[str, ...] = ()
        if self.follows_links_of(visit):
            links = (*leads.links, *self.frontier.passed.note_buttons(leads.buttons))
            self.frontier.add_links(links, leads.wording, visit.depth)
        if self.latecomers:
            self._note_links(
                visit, [forward or visit.url, *leads.assets, *links * self.frontier.reaches(visit.depth + 1)]
            )

    def _follow_forward(self, visit: Visit, sample: Sample, target: str) -> None:
        self.route.note_forward(visit, target, sample.is_alias)
        if sample.is_alias or (visit.is_start and self.route.may_lead(visit, target)):
            self.frontier.add_redirect(target, visit.depth)
        else:  # a refresh is judged as a link is: it often leads to log out
            self.frontier.add([target], visit.depth)

    def _note_links(self, visit: Visit, links: list[str]) -> None:
        stored = visit.stored
        was_followed = (stored.depth <= visit.depth or self.frontier.reaches(stored.depth + 1)) if stored else None
        unknown = (url for url in map(self.fresh.address, links) if url not in self.watched)
        self.latecomers.note_links(visit.url, unknown, was_followed)

    def hold(self, page: Page) -> bool:
        """Takes the page out of the pipelines' way for now, and says so, unless its verdict is plain already."""
        visit, sample = page.visit, page.sample
        if sample.barred and not visit.stored and not visit.is_start:
            self.settle()
            return True
        self._lower(page)
        if not visit.known:
            self.latecomers.note_answer(visit.url, failed=bool(sample.error) and not sample.is_missing)
        if self.staging.baseline and sample.document and not sample.forward:
            self._duplicates.add(visit.url, sample.document)
        if visit.stored and visit.stored.state == State.LIVE and self.route.is_respelled(visit.url):
            self._respelled.append(visit.stored)
            visit.known = None
        self._examine(page)
        if sample.error:
            wait = sample.is_missing and visit.stored is not None
        elif visit.stored:
            wait = sample.is_alias or bool(page.difference and page.difference.edits)
        else:
            # A site may note the invented address in its session, so with a session that is asked for last.
            wait = (
                sample.is_alias or not self.staging.baseline or bool(self.arguments.credentials or self.session.needed)
            )
            if wait and not sample.is_alias and not visit.known:
                self._newcomers.setdefault(likeness(visit.url), []).append(visit.url)
        if visit.linked and not self.frontier.is_exact(visit.depth):
            wait, self._provisional[identity(visit.url)] = True, visit.url
        if wait:
            page.was_held = True
            self._spool.put(page)
            self.settle()
        return wait

    def _is_mere_alias(self, page: Page) -> bool:
        """A redirect within the site is no page of its own, until it leads somewhere else than it did."""
        if not page.sample.is_alias or self.route.loops(page.visit.url):
            return False
        if page.visit.known and page.visit.known.state == State.GONE:
            to_not_found = "not_found" in (page.visit.known.memory or {})
            return not (to_not_found or self.route.leads_home(page.visit, page.sample.forward))
        return not (page.difference and page.difference.edits)

    def _examine(self, page: Page) -> None:
        stored, document = page.visit.stored, page.sample.document
        if stored and document and not page.sample.error and document.checksum != stored.signature:
            page.difference = self.compare(page.visit, self.stored_document(page.visit), page.sample)
            if page.difference.new.asks_for_password and not page.difference.old.asks_for_password:
                page.sample.error, page.sample.document, page.difference = SIGNED_OUT, None, None
        if (
            document
            and page.sample.capture
            and not self.arguments.filters.render
            and is_shell(page.sample.capture, document)
        ):
            self._shells += 1
        if not page.sample.error and not page.sample.forward:
            self._selections.add(document.selected if document else bool(stored and stored.signature != _NOTHING))
        self.survey.add(page, self.route.newly_leads_home(page.visit, page.sample))

    @property
    def home_pages(self) -> list[Document]:
        """As stored and as just served, before any filter."""
        if self._home_pages is None:
            stored = map(self.staging.capture, self.staging.states(self.route.entrances).values())
            self._home_pages = [read_stored(capture, Filters()) for capture in {*stored, *self._home_captures}]
        return self._home_pages

    def stored_document(self, visit: Visit) -> Document:
        assert visit.known
        return read_stored(self.staging.capture(visit.known), self.arguments.filters).with_fields(
            visit.old_fields or []
        )

    def compare(self, visit: Visit, old: Document, sample: Sample) -> Difference:
        assert visit.known and sample.document
        new = sample.document
        if old.entries:
            from webmon.content.feeds import without_dropped_entries

            old = without_dropped_entries(old, new)
        # A page as served says nothing of the page as rendered, so turning `render` on or off is no change.
        assert sample.capture
        sides = (visit.known.content_type, sample.capture.content_type)
        comparable = not all(map(is_html, sides)) or len({each.endswith(RENDERED) for each in sides}) == 1
        edits = diff(old, new) if comparable and old.checksum != new.checksum else []
        evidence = Evidence(
            Visits(visit.known.clock, sample.clock),
            partial(load_vocabulary, self.config.home / "cache"),
            old.stamped | new.stamped,
            picked=new.selected is not None,
        )
        return Difference(old, new, edits, find_marks(edits, evidence))

    def all_notes(self) -> list[str]:
        skipped = [f"Delta mode skipped {self.skipped:,} known pages; edits to them are not seen."] * bool(self.skipped)
        blind = ["select matches nothing on any page, so nothing is being watched."] * (
            bool(self.arguments.filters.select) and True not in self._selections
        )
        shells = [f"Pages that are empty but for scripts: {self._shells:,}. Try render=1 (--render)."] * bool(
            self._shells and not self.public
        )
        if self.partial:
            return [*self.notes, "Only the pages that a notice named were checked."]
        late = [f"Read for the first time, since the baseline could not: {counted(self._late, 'page')}."] * bool(
            self._late
        )
        left_out = passed_over_notes(self.passed_over, self._dropped, self.staging.baseline)
        if self.staging.baseline:
            left_out += depth_notes(self.frontier.past_the_depth(), self.depth_limit)
            left_out += duplicate_notes(self._duplicates.largest())
        return [*self.notes, *blind, *shells, *skipped, *late, *self.frontier.notes(), *left_out, *self.ledger.notes()]

    @cached_property
    def passed_over(self) -> dict[str, Passed]:
        """Once the crawl is over."""
        return self.frontier.passed.listed(lambda url: url not in self.frontier and self.route.admits(url))

    def was_there_before(self, url: str, document: Document) -> bool:
        """Whether a page that is not stored is nevertheless no news."""
        self._late += url in self.latecomers
        return url in self.latecomers or document.wording in self.frontier.mazes.wordings

    def load_cookies(self) -> None:
        start = self.arguments.start
        given = [line.encode() for line in self.arguments.credentials.set_cookie_headers(start)]
        self.session.needed |= self.session.keep(start, given) if given else set()

    def close(self) -> None:
        self._spool.close()
        self.staging.hold.release()
