"""The operator's screens that show things."""

from functools import partial
from typing import Literal

from fastapi import APIRouter, Request, Response

from webmon.notify.targets import kind_of
from webmon.report.passed_over import in_order
from webmon.report.story_rows import all_rows
from webmon.store.rows import Delivered
from webmon.watching.allowing import Allowing
from webmon.web.feeds import feed_address
from webmon.web.picking import positional_rules
from webmon.web.pictures import to_show
from webmon.web.rendering import screen
from webmon.web.services import PER_PAGE, Id, PageNumber, Services, found, paged, sliced

routes = APIRouter()

_LINES_PER_PAGE = 500
_TROUBLES_NAMED = 5  # sites


@routes.get("/")
def overview(request: Request, services: Services, number: PageNumber = 1, q: str = "") -> Response:
    sites = paged(partial(services.browsing.sites, words=q), number)
    if not sites.rows and number == 1 and not q:
        return screen(request, "welcome", problem=services.mail_problem())
    troubles = {"troubled": services.browsing.troubled(_TROUBLES_NAMED), "problem": services.mail_problem()}
    return screen(request, "overview", 200, sites=sites, q=q, unread=services.unread.tally(), **troubles)


@routes.get("/sites/{site_id}")
def site(
    request: Request,
    services: Services,
    site_id: Id,
    number: PageNumber = 1,
    tab: Literal["runs", "pages", "passed", "subscribers"] = "runs",
) -> Response:
    line, subscriptions = services.site(site_id), services.subscriptions.of_site(site_id)
    listed: object = sliced(subscriptions, number)
    if tab == "runs":
        listed = paged(partial(services.browsing.runs, site_id), number)
    elif tab == "pages":
        listed = paged(partial(services.browsing.pages, site_id), number, 50)
    elif tab == "passed":
        listed = sliced(in_order(services.history.passed_over(site_id)), number, 50)
    watch = services.watches.of_site(site_id)
    by_mail = any(kind_of(each.preferences.target) == "mail" for each in subscriptions)
    return screen(
        request,
        "site",
        site=line,
        tab=tab,
        listed=listed,
        watch=watch,
        allowing=Allowing(watch),
        mutes=services.mutes.of_site(site_id),
        positional=positional_rules(watch) if watch else [],
        until=services.unread.tally(site_id).until if line.unread else 0,
        problem=services.mail_problem() if by_mail and not services.config.can_mail else "",
        feed=feed_address(services, site_id),
    )


@routes.get("/runs/{run_id}")
def run(request: Request, services: Services, run_id: Id, number: PageNumber = 1, muted: int = 0) -> Response:
    """`muted` names a mute that has just been made, so that it can be undone."""
    shown = found(services.history.run(run_id))
    stories = paged(partial(services.history.stories, shown), number)
    entries = paged(partial(services.browsing.entries, run_id, only="" if shown.baseline else "errors"), number)
    numbered = enumerate(stories.rows, (number - 1) * PER_PAGE + 1)
    services.unread.mark(run_id, [place for place, story in numbered if not story.minor])
    mute = next((each for each in services.mutes.of_site(shown.site_id) if each.id == muted), None) if muted else None
    noisy = services.browsing.noisy_pages(run_id)
    pictured = partial(to_show, services.history, shown.site_id, whole=False)
    return screen(
        request, "run", run=shown, pictured=pictured, mute=mute, stories=stories, entries=entries, noisy=noisy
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
    services.unread.mark(run_id, [] if told.minor else [place])
    look = to_show(services.history, shown.site_id, told.look, whole=False)
    return screen(request, "story", look=look, run=shown, story=told, lines=lines, pages=pages)


@routes.get("/deliveries")
def deliveries(request: Request, services: Services, sent: bool = False, number: PageNumber = 1) -> Response:
    states = [Delivered.SENT] if sent else [Delivered.WAITING, Delivered.FAILED]
    return screen(
        request,
        "deliveries",
        sent=sent,
        held=services.outbox.held(),
        listed=paged(partial(services.outbox.latest, states), number),
    )
