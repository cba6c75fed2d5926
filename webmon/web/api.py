"""The JSON API. Its docstrings are the OpenAPI description."""

from dataclasses import asdict
from functools import partial
from typing import Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, field_validator

from webmon.crawl.arguments import NAMES, SECRETS, secrets_in
from webmon.diff.edits import added_lines, removed_lines
from webmon.diff.places import edit_key
from webmon.diff.spots import Mute
from webmon.errors import WebmonError
from webmon.notify.targets import shown
from webmon.report.model import as_json, build_report, story_as_json
from webmon.report.value_tables import value_as_json
from webmon.store.history.browsing import SiteLine
from webmon.store.people.subscriptions import Preferences, Subscription
from webmon.store.rows import ChangeRecord, Delivered, PassedLink, storable
from webmon.store.watches.queries import Watch
from webmon.watching import registry
from webmon.watching.registry import WatchRequest
from webmon.web.feeds import feed_address
from webmon.web.preview import page_to_preview, preview_of
from webmon.web.services import AppServices, Id, Paged, PageNumber, RunId, Services, Since, found, paged, sliced

Json = dict[str, Any]
_PER_PAGE = 100
_STORED_AS = {"url": "start", "when": "conditions"}


def _authorised(request: Request, services: Services) -> None:
    """A signed-in browser may read; only the token may change anything."""
    if not (services.keys.has_bearer(request) or (request.method == "GET" and services.keys.has_session(request))):
        raise HTTPException(401, "Send WEBMON_TOKEN as a bearer token.", {"WWW-Authenticate": "Bearer"})


open_routes = APIRouter(prefix="/api")
routes = APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(_authorised)])


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @field_validator("*")
    @classmethod
    def _is_text(cls, value: Any) -> Any:
        texts = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]
        if any(each != storable(each) for each in texts):
            raise ValueError("it holds a null character or half of a surrogate pair")
        return value


class Reading(Body):
    """The spider's arguments, which a site's subscribers share."""

    scope: Literal["site", "domain", "path", "page"] | None = None
    allow: list[str] | None = None
    deny: list[str] | None = None
    allow_actions: list[str] | None = None
    select: list[str] | None = None
    ignore: list[str] | None = None
    ignore_text: list[str] | None = None
    values: list[str] | None = Field(None, description="Each as NAME=SELECTOR")
    hooks: list[str] | None = None
    links_only: bool | None = None
    assets: bool | None = None
    sitemap: bool | None = None
    render: bool | None = None
    technical: bool | None = None
    screenshots: bool | None = None
    steps: list[dict[str, str]] | str | None = Field(None, description="A list of steps, or the same as YAML")
    login: str | None = Field(None, description="The page whose form takes `auth`")
    auth: str | None = None
    headers: list[str] | None = None

    def split(self) -> tuple[Json, Json]:
        """What was given of the spider's arguments, and of the rest."""
        given = self.model_dump(exclude_none=True, exclude={"notify", "page"})
        given = {_STORED_AS.get(name, name): value for name, value in given.items()}
        if isinstance(given.get("steps"), str):
            given["steps"] += "\n"  # so that it names no file
        return {name: given.pop(name) for name in NAMES if name in given}, given


class WatchChange(Reading):
    every: str | None = None
    timezone: str | None = None
    depth: int | None = Field(None, ge=0, le=10**6)
    only: list[str] | None = None
    keywords: list[str] | None = None
    when: list[str] | None = Field(None, description="Conditions, such as: price < 100")
    template: str | None = None
    minor: bool | None = None
    summary: bool | None = None
    paused: bool | None = None


class NewWatch(WatchChange):
    url: str
    name: str | None = None
    notify: list[str] = []


class Trial(Reading):
    url: str


class Line(Body):
    url: str
    edit: str = Field(description="An edit's key, as /runs/{run_id}/entries gives it")


def _page(listed: Paged[Any], describe: Any = asdict) -> Json:
    return {"items": list(map(describe, listed.rows)), "next_page": listed.number + 1 if listed.has_more else None}


def _watch(watch: Watch, subscription: Subscription | None) -> Json:
    """A subscription with its watch's settings, or a watch alone."""
    wishes = subscription.preferences if subscription else Preferences(**watch.defaults)
    arguments = {
        name: value
        for name, value in watch.arguments.items()
        if name not in (*SECRETS, *secrets_in(watch.arguments), "start")
    }
    own = {"id": (subscription or watch).id, "watch": watch.id, "site": watch.site_id, "url": watch.start}
    own |= {"public": watch.public, "due_at": watch.due_at, "notify": shown(wishes.target), "when": wishes.conditions}
    own |= {name: getattr(wishes, name) for name in ("only", "keywords", "minor", "summary", "template")}
    both = {"depth": wishes.depth or watch.plan.depth, "paused": wishes.paused or watch.plan.paused}
    return own | vars(watch.plan) | both | {"watch_paused": watch.plan.paused, "values": [], "hooks": []} | arguments


def _named(services: AppServices, watch_id: int) -> tuple[Watch, Subscription | None]:
    subscription = services.subscriptions.by_id(watch_id)
    return found(
        services.watches.of_site(subscription.site_id) if subscription else services.watches.by_id(watch_id)
    ), subscription


def _site(site: SiteLine) -> Json:
    checked = sum(site.running.counts.values()) if site.running else None
    return asdict(site) | {"health": site.health, "due": site.is_due, "checked_so_far": checked}


def _mute(mute: Mute) -> Json:
    return {"id": mute.id, "url": mute.url or None, "place": mute.words}


def _entry(record: ChangeRecord) -> Json:
    edits = [{"key": edit_key(edit), "old": edit.old, "new": edit.new, "moved": edit.moved} for edit in record.edits]
    facts = {name: getattr(record, name) for name in ("url", "change", "checked_at", "title", "error", "linked_from")}
    return facts | {"edits": edits, "noise": list(map(asdict, record.noise))}


@open_routes.get("/health")
def health(services: Services) -> Json:
    """200 if the store answers, and else 503. Needs no token."""
    try:
        services.watches.by_id(0)
    except WebmonError:
        raise HTTPException(503, "The store does not answer.") from None
    return {"status": "ok"}


@routes.get("/openapi.json")
def description(request: Request) -> Json:
    """This description."""
    return dict(request.app.openapi())


@routes.get("/watches")
def watches(services: Services, number: PageNumber = 1) -> Json:
    """One for each subscriber to each site, and for each watch that has none. `watch` is the id of the watch itself."""
    listed = paged(services.subscriptions.with_watches, number, _PER_PAGE)
    return _page(listed, lambda ids: _watch(*_named(services, ids[1] or ids[0])))


@routes.post("/watches", status_code=201)
def add_watch(services: Services, watch: NewWatch) -> Json:
    """Gives the site's watches, and the signing secrets of new webhooks."""
    arguments, preferences = watch.split()
    site_id, secrets = services.add(WatchRequest(arguments, tuple(watch.notify), preferences))
    made, theirs = found(services.watches.of_site(site_id)), services.subscriptions.of_site(site_id)
    return {
        "site": site_id,
        "watches": [_watch(made, each) for each in theirs] or [_watch(made, None)],
        "secrets": secrets,
    }


@routes.patch("/watches/{watch_id}")
def edit_watch(services: Services, watch_id: Id, change: WatchChange) -> Json:
    """Replaces what is given, for one subscriber or, by the watch's own id, for the watch and all of them."""
    watch, subscription = _named(services, watch_id)
    arguments, options = change.split()
    with services.editing() as editor:
        registry.edit(
            editor, watch.site_id, arguments, options, services.config, subscription.id if subscription else None
        )
    return _watch(*_named(services, watch_id))


@routes.delete("/watches/{watch_id}", status_code=204)
def remove_watch(services: Services, watch_id: Id) -> None:
    """Removes one subscriber or, by the watch's own id, the watch with all of them."""
    watch, subscription = _named(services, watch_id)
    with services.editing() as editor:
        if subscription:
            editor.unsubscribe(subscription)
        else:
            editor.remove_watch(watch.site_id)


@routes.post("/preview")
def try_filters(services: Services, trial: Trial) -> Json:
    """Fetches one page, and says which lines the filters would keep, and what its values are."""
    seen = preview_of(*page_to_preview(services.config, trial.split()[0], None, ""))
    return {
        "lines": [{"text": line.text, "kept": line.is_kept} for line in seen.lines],
        "values": {name: reading and reading.as_json() for name, reading in seen.values.items()},
    }


@routes.get("/sites")
def sites(services: Services, number: PageNumber = 1, q: str = "") -> Json:
    """Lists the sites, those with unread changes first. Times are Unix times."""
    return _page(paged(partial(services.browsing.sites, words=q), number), _site)


@routes.get("/sites/{site_id}")
def site(services: Services, site_id: Id) -> Json:
    """Gives one site, with the progress of a run that is going."""
    mutes = list(map(_mute, services.mutes.of_site(site_id)))
    return _site(services.site(site_id)) | {"feed": feed_address(services, site_id), "mutes": mutes}


@routes.delete("/sites/{site_id}", status_code=204)
def delete_site(services: Services, site_id: Id) -> None:
    """Deletes a site with its watch, its subscribers and all of its history."""
    services.delete_site(site_id)


@routes.delete("/sites/{site_id}/mutes/{mute_id}", status_code=204)
def unmute(services: Services, site_id: Id, mute_id: Id) -> None:
    found(services.mutes.remove(site_id, mute_id))


@routes.post("/sites/{site_id}/check", status_code=202)
def check_now(services: Services, site_id: Id) -> Json:
    services.check_now(site_id)
    return site(services, site_id)


@routes.post("/sites/{site_id}/read", status_code=204)
def mark_read(services: Services, site_id: Id) -> None:
    services.unread.mark_all(services.site(site_id).id, None)


@routes.get("/sites/{site_id}/runs")
def runs(services: Services, site_id: Id, number: PageNumber = 1) -> Json:
    return _page(paged(partial(services.browsing.runs, services.site(site_id).id), number, _PER_PAGE))


@routes.get("/sites/{site_id}/pages")
def pages(services: Services, site_id: Id, number: PageNumber = 1) -> Json:
    return _page(paged(partial(services.browsing.pages, services.site(site_id).id), number, _PER_PAGE), dict)


@routes.get("/sites/{site_id}/passed-over")
def passed_over(services: Services, site_id: Id, number: PageNumber = 1) -> Json:
    return _page(sliced(services.history.passed_over(services.site(site_id).id), number, 100), PassedLink._asdict)


@routes.get("/sites/{site_id}/values")
def values(services: Services, site_id: Id, url: str = "", name: str = "", number: PageNumber = 1) -> Json:
    """The first reading of each value on a page, and each change, the oldest first."""
    history = partial(
        services.readings.history, services.site(site_id).id, url=url.replace("\0", ""), name=name.replace("\0", "")
    )
    return _page(paged(lambda offset, limit: list(history(offset, limit)), number, _PER_PAGE), value_as_json)


@routes.get("/sites/{site_id}/history")
def history(services: Services, site_id: Id, url: str, number: PageNumber = 1) -> Json:
    """What each run said of a page, newest first."""
    records = list(services.page(site_id, url).records.items())[::-1]
    return _page(sliced(records, number), lambda pair: {"run": pair[0], **_entry(pair[1])})


@routes.get("/sites/{site_id}/compare")
def compare(services: Services, site_id: Id, url: str, since: Since, to: RunId) -> Json:
    """A page as of two runs."""
    page = services.page(site_id, url, since, to)
    edits = page.with_ignored(page.as_of(since), page.as_of(to))
    return {"added": added_lines(edits), "removed": removed_lines(edits)}


@routes.get("/runs/{run_id}")
def report(services: Services, run_id: Id) -> Json:
    """The whole report, as `webmon report --format json` gives it."""
    return as_json(build_report(services.history, found(services.history.run(run_id))))


@routes.get("/runs/{run_id}/stories")
def stories(services: Services, run_id: Id, number: PageNumber = 1) -> Json:
    """What happened, the news first."""
    return _page(paged(partial(services.history.stories, found(services.history.run(run_id))), number), story_as_json)


@routes.get("/runs/{run_id}/entries")
def entries(services: Services, run_id: Id, number: PageNumber = 1) -> Json:
    """The pages that are new, changed or gone, each with all its edits, and the errors."""
    return _page(services.entries(found(services.history.run(run_id)), number), _entry)


@routes.post("/runs/{run_id}/ignore", status_code=201)
def ignore(services: Services, run_id: Id, changed: Line) -> Json:
    """Mutes the place of a changed line, and gives the mute."""
    return _mute(services.mute(found(services.history.run(run_id)), changed.url, changed.edit))


@routes.get("/search")
def search(services: Services, q: str, number: PageNumber = 1) -> Json:
    """The changes that hold every word and quoted phrase, newest first."""
    is_behind = services.search.catch_up(seconds=10)
    listed = paged(partial(services.search.find, q), number)
    results = _page(listed, lambda each: {"run": each.run_id, "site": each.site_id, **_entry(each.record)})
    return results | {"still_indexing": is_behind}


@routes.get("/deliveries")
def deliveries(services: Services, state: Delivered | None = None, number: PageNumber = 1) -> Json:
    """Lists deliveries: by default, the waiting and the failed."""
    listed = paged(
        partial(services.outbox.latest, [state] if state else [Delivered.WAITING, Delivered.FAILED]), number, _PER_PAGE
    )
    told = ("id", "run_id", "state", "attempts", "created_at", "next_attempt_at", "last_error")
    return _page(listed, lambda each: {"target": shown(each.target)} | {name: getattr(each, name) for name in told})


@routes.post("/deliveries/{delivery_id}/retry", status_code=202)
def retry(services: Services, delivery_id: str) -> Json:
    found(services.outbox.retry(delivery_id.replace("\0", "")))
    return {"state": Delivered.WAITING}
