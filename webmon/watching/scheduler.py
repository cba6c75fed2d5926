"""Hands the due sites out to nodes.

It keeps no state that matters. A site stays due until a run of it has committed, and a job looks again under
the site's lock, so a lost job is simply handed out again and two schedulers never run a site twice.
"""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import TypeVar

from webmon.content.urls import host_of
from webmon.errors import WebmonError
from webmon.store.watches.queries import Watches
from webmon.watching.nodes import Job, Node

Result = TypeVar("Result")

_TICK = 1.0  # seconds
_LARGEST_BATCH = 5_000
_LONGEST_PAUSE = 300  # seconds before a site whose jobs keep ending without a run is tried again
_NODE_PAUSE = 15  # seconds for which a node that is down is left alone


class Scheduler:
    def __init__(
        self, watches: Watches, nodes: list[Node], say: Callable[[str], None], hints_only: bool = False
    ) -> None:
        self._hints_only = hints_only
        self._watches = watches
        self._nodes = nodes
        self._say = say
        self._jobs: list[tuple[Node, Job, dict[int, float]]] = []  # each with its sites, and when they fell due
        self.misses: Counter[int] = Counter()  # jobs in a row that left a site unchecked
        self._not_before: dict[int | str, float] = defaultdict(float)  # by site, and by node

    def run(self, stop: threading.Event) -> None:
        try:
            while not stop.is_set():
                self.tick()
                stop.wait(_TICK)
        finally:
            for _, job, _ in self._jobs:
                job.stop()

    def run_once(self, most_tries: int = 3) -> list[int]:
        """Sees to the sites that are due now. Gives those that no node would run."""
        wanted = self._watches.due_times(self._hints_only)
        while left := [
            site for site, at in self._watches.due_times(self._hints_only).items() if wanted.get(site) == at
        ]:
            self.tick(only=left)
            no_node = all(self._not_before[node.name] > time.monotonic() for node in self._nodes)
            if not self._jobs and (no_node or all(self.misses[site] >= most_tries for site in left)):
                return left
            time.sleep(_TICK)
        return []

    def tick(self, only: list[int] | None = None) -> None:
        try:
            self._collect()
            out = {site for _, _, sites in self._jobs for site in sites}
            now, chosen = time.monotonic(), None if only is None else set(only)
            due = {
                site: start
                for site, start in self._watches.due_sites(self._hints_only).items()
                if site not in out and self._not_before.get(site, 0) <= now and (chosen is None or site in chosen)
            }
            if due:
                self._hand_out(due)
        except WebmonError as error:
            self._say(str(error))
            time.sleep(5 * _TICK)

    def _collect(self) -> None:
        over = [entry for entry in self._jobs if entry[1].is_over()]
        due = self._watches.due_times(self._hints_only) if self._jobs else {}
        for entry in self._jobs:  # a site that has been run is free again, though its job goes on
            for site in [site for site, at in entry[2].items() if due.get(site) != at]:
                del entry[2][site], self.misses[site]
        for entry in over:
            self._jobs.remove(entry)
            node, _, missed = entry
            self.misses.update(missed.keys())
            for site in missed:
                self._not_before[site] = time.monotonic() + min(_LONGEST_PAUSE, 2 ** min(self.misses[site], 10) - 2)
            if missed:
                self._nodes.sort(key=lambda each: each is node)
                self._say(f"A job on {node.name} ended with {len(missed):,} of its sites unchecked; they stay due.")

    def _hand_out(self, due: dict[int, str]) -> None:
        nodes = [node for node in self._nodes if self._attempt(node, node.has_room)]
        nodes.sort(key=lambda node: sum(entry[0] is node for entry in self._jobs))
        by_host: dict[str, list[int]] = defaultdict(list)  # one job sets the pace for all of a host's sites
        for site, start in due.items():
            by_host[host_of(start)].append(site)
        times = self._watches.due_times(self._hints_only)
        for number, node in enumerate(nodes):
            sites = [site for group in list(by_host.values())[number :: len(nodes)] for site in group if site in times][
                :_LARGEST_BATCH
            ]
            if sites and (job := self._attempt(node, node.start, sites, self._hints_only)):
                self._jobs.append((node, job, {site: times[site] for site in sites}))

    def _attempt(self, node: Node, action: Callable[..., Result], *arguments: object) -> Result | None:
        if self._not_before[node.name] > time.monotonic():
            return None
        try:
            return action(*arguments)
        except WebmonError as error:
            self._not_before[node.name] = time.monotonic() + _NODE_PAUSE
            self._say(str(error))
            return None
