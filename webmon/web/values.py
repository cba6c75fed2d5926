"""The screens of a site's values."""

from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter, Request, Response

from webmon.content.values.reading import PRICE
from webmon.store.history.readings import ValueChange
from webmon.web.charts import chart_of
from webmon.web.rendering import screen
from webmon.web.services import Id, PageNumber, Services, found, sliced

routes = APIRouter()

BY_PAGE, BY_TIME = "~page", "~time"  # no value can have these names
_ROWS, _CHARTED, _LISTED = 50, 2_000, 100


@dataclass
class PageValues:
    url: str
    values: dict[str, ValueChange] = field(default_factory=dict)
    lost: set[str] = field(default_factory=set)  # those that no longer match

    @property
    def latest(self) -> ValueChange:
        return max(self.values.values(), key=lambda change: change.at)

    def sort_key(self, by: str) -> tuple[Any, ...] | None:
        if by in (BY_PAGE, BY_TIME):
            return (self.latest.at,) if by == BY_TIME else ((self.latest.page or self.url).casefold(),)
        reading = self.values[by].reading if by in self.values else None
        return reading and (reading.number is None, reading.number or 0, reading.text.casefold())


@routes.get("/sites/{site_id}/values")
def table(
    request: Request, services: Services, site_id: Id, number: PageNumber = 1, sort: str = BY_PAGE, down: bool = False
) -> Response:
    pages: dict[str, PageValues] = {}
    for change, _, matches in services.readings.current(site_id):
        page = pages.setdefault(change.url, PageValues(change.url))
        page.values[change.name] = change
        page.lost.update(() if matches else [change.name])
    names = sorted({name for page in pages.values() for name in page.values}, key=lambda name: (name != PRICE, name))
    keys = {url: key for url, page in pages.items() if (key := page.sort_key(sort))}
    ordered = [*sorted(keys, key=keys.__getitem__, reverse=down), *(url for url in pages if url not in keys)]
    listed = sliced([pages[url] for url in ordered], number, _ROWS)
    return screen(request, "values", site=services.site(site_id), names=names, listed=listed, sort=sort, down=down)


@routes.get("/sites/{site_id}/value")
def charts(request: Request, services: Services, site_id: Id, url: str) -> Response:
    by_name: dict[str, list[ValueChange]] = {}
    for change in services.readings.history(site_id, url=url.replace("\0", "") or "\n"):
        by_name.setdefault(change.name, []).append(change)
    site = services.site(site_id)
    until = max((run.started_at for run in site.runs if run.outcome == "finished"), default=0)
    shown = [
        (name, chart_of(changes[-_CHARTED:], until), changes[::-1][:_LISTED])
        for name, changes in sorted(found(by_name).items(), key=lambda each: (each[0] != PRICE, each[0]))
    ]
    return screen(request, "value", site=site, url=url, shown=shown)
