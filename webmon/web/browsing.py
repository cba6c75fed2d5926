"""The operator's screens that show things."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from webmon.content.readers import kind_of
from webmon.report.story_rows import all_rows
from webmon.store.rows import Delivered
from webmon.web.feeds import feed_address
from webmon.web.rendering import screen
from webmon.web.services import Id, PageNumber, Services, found, paged, sliced

routes = APIRouter()

_EDITS_PER_PAGE, _LINES_PER_PAGE = 100, 500
# The copy gets an origin of its own, runs nothing and loads nothing.
_SANDBOX = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"


@routes.get("/")
def overview(request: Request, services: Services, number: PageNumber = 1, q: str = "") -> Response:
    sites = paged(partial(services.browsing.sites, words=q), number)
    if not sites.rows and number == 1 and not q:
        return screen(request, "welcome")
    return screen(request, "overview", sites=sites, q=q, unread=services.browsing.unread())


@routes.get("/sites/{site_id}")
def site(
    request: Request,
    services: Services,
    site_id: Id,
    number: PageNumber = 1,
    tab: Literal["runs", "pages", "subscribers"] = "runs",
) -> Response:
    line, watches = services.site(site_id), services.watches.of_site(site_id)
    listed: object = sliced(watches, number)
    if tab == "runs":
        listed = paged(partial(services.browsing.runs, site_id), number)
    elif tab == "pages":
        listed = paged(partial(services.browsing.pages, site_id), number, 50)
    arguments = watches[0].arguments if watches else {}
    return screen(
        request, "site", site=line, tab=tab, listed=listed, arguments=arguments, feed=feed_address(services, site_id)
    )


@routes.get("/runs/{run_id}")
def run(
    request: Request, services: Services, run_id: Id, number: PageNumber = 1, argument: str = "", value: str = ""
) -> Response:
    """`argument` and `value` name a rule that has just been made, so that it can be undone."""
    shown = found(services.history.run(run_id))
    stories = paged(partial(services.history.stories, shown), number)
    entries = paged(partial(services.browsing.entries, run_id, only="" if shown.baseline else "errors"), number)
    services.browsing.mark_read(run_id)
    watches = services.watches.of_site(shown.site_id)
    is_rule = bool(watches) and argument in ("ignore", "ignore_text") and value in watches[0].arguments[argument]
    values = {"stories": stories, "entries": entries, "noisy": services.browsing.noisy_pages(run_id)}
    return screen(
        request, "run", 200, run=shown, watched=bool(watches), rule=(argument, value) if is_rule else None, **values
    )


@routes.get("/runs/{run_id}/noise")
def noise(request: Request, services: Services, run_id: Id, number: PageNumber = 1) -> Response:
    listed = paged(partial(services.browsing.entries, run_id, only="noise"), number)
    return screen(request, "noise", run=found(services.history.run(run_id)), listed=listed)


@routes.get("/runs/{run_id}/stories/{place}")
def story(request: Request, services: Services, run_id: Id, place: Id, number: PageNumber = 1) -> Response:
    shown = found(services.history.run(run_id))
    (told,) = found(services.history.stories(shown, place - 1, 1))
    lines, pages = sliced(all_rows(told), number, _LINES_PER_PAGE), sliced(told.also, number, 100)
    watched = bool(services.watches.of_site(shown.site_id))
    return screen(request, "story", run=shown, story=told, lines=lines, pages=pages, watched=watched)


@routes.get("/sites/{site_id}/page")
def page(request: Request, services: Services, site_id: Id, url: str, number: PageNumber = 1) -> Response:
    history = services.page(site_id, url)
    stored = {version.run_id for version in history.versions}
    events = sorted(stored | history.records.keys(), reverse=True)
    return screen(
        request,
        "page",
        site=services.site(site_id),
        history=history,
        stored=sorted(stored),
        listed=sliced(events, number),
    )


@routes.get("/sites/{site_id}/compare")
def compare(
    request: Request,
    services: Services,
    site_id: Id,
    url: str,
    since: Annotated[int, Query(alias="from")],
    to: int,
    view: Literal["inline", "side"] = "inline",
    number: PageNumber = 1,
) -> Response:
    history = services.page(site_id, url)
    old, new = history.as_of(since), history.as_of(to)
    listed = sliced(history.between(old, new), number, _EDITS_PER_PAGE)
    return screen(
        request,
        "compare",
        site=services.site(site_id),
        url=url,
        old=old.run_id,
        new=new.run_id,
        view=view,
        listed=listed,
    )


@routes.get("/sites/{site_id}/version")
def version(request: Request, services: Services, site_id: Id, url: str, run: int, number: PageNumber = 1) -> Response:
    history = services.page(site_id, url)
    is_html = kind_of(history.capture(run)) == "html"
    listed = sliced([] if is_html else history.lines(run), number, _LINES_PER_PAGE)
    return screen(request, "version", site=services.site(site_id), url=url, run=run, is_html=is_html, listed=listed)


@routes.get("/sites/{site_id}/copy")
def copy(services: Services, site_id: Id, url: str, run: int) -> Response:
    text = services.page(site_id, url).capture(run).decoded()[1]
    return Response(
        text.encode(errors="replace"), media_type="text/html", headers={"Content-Security-Policy": _SANDBOX}
    )


@routes.get("/search")
def search(request: Request, services: Services, q: str = "", number: PageNumber = 1) -> Response:
    listed = paged(partial(services.browsing.search, q), number)
    words = q.casefold().split()
    for each in listed.rows:  # show the lines that were asked for
        lines = [
            edit for edit in each.record.edits if any(word in f"{edit.old}\n{edit.new}".casefold() for word in words)
        ]
        each.record.edits = (lines or each.record.edits)[:3]
    return screen(request, "search", q=q, listed=listed)


@routes.get("/deliveries")
def deliveries(request: Request, services: Services, sent: bool = False, number: PageNumber = 1) -> Response:
    states = [Delivered.SENT] if sent else [Delivered.WAITING, Delivered.FAILED]
    return screen(request, "deliveries", sent=sent, listed=paged(partial(services.outbox.latest, states), number))
