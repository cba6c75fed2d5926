"""The operator's screens that show things."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from webmon.content.kinds import kind_of
from webmon.content.reader import decode
from webmon.store.rows import Delivered
from webmon.web.feeds import feed_address
from webmon.web.office import At, Id, PageNumber, found, paged, sliced
from webmon.web.rendering import screen

routes = APIRouter()

_EDITS_PER_PAGE, _LINES_PER_PAGE = 100, 500
# The copy gets an origin of its own, runs nothing and loads nothing.
_SANDBOX = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"


@routes.get("/")
def overview(request: Request, office: At, number: PageNumber = 1, q: str = "") -> Response:
    sites = paged(partial(office.browsing.sites, words=q), number)
    if not sites.rows and number == 1 and not q:
        return screen(request, "welcome")
    return screen(request, "overview", sites=sites, q=q, unread=office.browsing.unread())


@routes.get("/sites/{site_id}")
def site(
    request: Request,
    office: At,
    site_id: Id,
    number: PageNumber = 1,
    tab: Literal["runs", "pages", "subscribers"] = "runs",
) -> Response:
    line, watches = office.site(site_id), office.watches.of_site(site_id)
    listed: object = sliced(watches, number)
    if tab == "runs":
        listed = paged(partial(office.browsing.runs, site_id), number)
    elif tab == "pages":
        listed = paged(partial(office.browsing.pages, site_id), number, 50)
    arguments = watches[0].arguments if watches else {}
    return screen(
        request, "site", site=line, tab=tab, listed=listed, arguments=arguments, feed=feed_address(office, site_id)
    )


@routes.get("/runs/{run_id}")
def run(
    request: Request, office: At, run_id: Id, number: PageNumber = 1, argument: str = "", value: str = ""
) -> Response:
    """`argument` and `value` name a rule that has just been made, so that it can be undone."""
    shown = found(office.history.run(run_id))
    sitewide, entries = office.entries(shown, number)
    office.browsing.mark_read(run_id)
    watches = office.watches.of_site(shown.site_id)
    is_rule = bool(watches) and argument in ("ignore", "ignore_text") and value in watches[0].arguments[argument]
    values = {"sitewide": sliced(sitewide, number), "entries": entries, "noisy": office.browsing.noisy_pages(run_id)}
    return screen(
        request, "run", 200, run=shown, watched=bool(watches), rule=(argument, value) if is_rule else None, **values
    )


@routes.get("/runs/{run_id}/noise")
def noise(request: Request, office: At, run_id: Id, number: PageNumber = 1) -> Response:
    listed = paged(partial(office.browsing.entries, run_id, noise=True), number)
    return screen(request, "noise", run=found(office.history.run(run_id)), listed=listed)


@routes.get("/runs/{run_id}/sitewide/{entry}")
def sitewide_pages(request: Request, office: At, run_id: Id, entry: Id, number: PageNumber = 1) -> Response:
    shown = found(office.history.run(run_id))
    (change,) = found(office.browsing.sitewide(run_id)[entry - 1 : entry])
    return screen(request, "sitewide", run=shown, change=change, listed=sliced(change.urls, number, 100))


@routes.get("/sites/{site_id}/page")
def page(request: Request, office: At, site_id: Id, url: str, number: PageNumber = 1) -> Response:
    history = office.page(site_id, url)
    stored = {version.run_id for version in history.versions}
    events = sorted(stored | history.records.keys(), reverse=True)
    return screen(
        request,
        "page",
        site=office.site(site_id),
        history=history,
        stored=sorted(stored),
        listed=sliced(events, number),
    )


@routes.get("/sites/{site_id}/compare")
def compare(
    request: Request,
    office: At,
    site_id: Id,
    url: str,
    since: Annotated[int, Query(alias="from")],
    to: int,
    view: Literal["inline", "side"] = "inline",
    number: PageNumber = 1,
) -> Response:
    history = office.page(site_id, url)
    old, new = history.as_of(since), history.as_of(to)
    listed = sliced(history.between(old, new), number, _EDITS_PER_PAGE)
    return screen(
        request, "compare", site=office.site(site_id), url=url, old=old.run_id, new=new.run_id, view=view, listed=listed
    )


@routes.get("/sites/{site_id}/version")
def version(request: Request, office: At, site_id: Id, url: str, run: int, number: PageNumber = 1) -> Response:
    history = office.page(site_id, url)
    is_html = kind_of(history.capture(run)) == "html"
    listed = sliced([] if is_html else history.lines(run), number, _LINES_PER_PAGE)
    return screen(request, "version", site=office.site(site_id), url=url, run=run, is_html=is_html, listed=listed)


@routes.get("/sites/{site_id}/copy")
def copy(office: At, site_id: Id, url: str, run: int) -> Response:
    text = decode(office.page(site_id, url).capture(run))[1]
    return Response(
        text.encode(errors="replace"), media_type="text/html", headers={"Content-Security-Policy": _SANDBOX}
    )


@routes.get("/search")
def search(request: Request, office: At, q: str = "", number: PageNumber = 1) -> Response:
    listed = paged(partial(office.browsing.search, q), number)
    words = q.casefold().split()
    for each in listed.rows:  # show the lines that were asked for
        lines = [
            edit for edit in each.record.edits if any(word in f"{edit.old}\n{edit.new}".casefold() for word in words)
        ]
        each.record.edits = (lines or each.record.edits)[:3]
    return screen(request, "search", q=q, listed=listed)


@routes.get("/deliveries")
def deliveries(request: Request, office: At, sent: bool = False, number: PageNumber = 1) -> Response:
    states = [Delivered.SENT] if sent else [Delivered.WAITING, Delivered.FAILED]
    return screen(request, "deliveries", sent=sent, listed=paged(partial(office.outbox.latest, states), number))
