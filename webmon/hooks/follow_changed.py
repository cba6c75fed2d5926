from typing import Any

from webmon.hooks.base import Hook, Query, Results


class FollowChanged(Hook):
    """Follows only the links of pages that are new, changed or failing. Edits behind the others are not seen."""

    name = "follow_changed"
    follow_links = False

    def parse(self, query: Query, results: Results) -> None:
        results.success = True

    def after_results(self, item: Any) -> None:
        if item.change != "unchanged":
            for link in item.links:
                self.queue.add(link)
