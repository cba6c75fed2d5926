"""The operator's buttons."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from webmon.watching import registry
from webmon.watching.allowing import allow
from webmon.web.rendering import screen, see
from webmon.web.services import Id, Services, found

routes = APIRouter()

Text = Annotated[str, Form()]
# Only the runs that had ended when the screen was made count as read.
Until = Annotated[float | None, Form()]


@routes.post("/subscribers/{subscription_id}/{action}")
def act_on_subscriber(
    services: Services, subscription_id: Id, action: Literal["pause", "resume", "remove"]
) -> Response:
    subscription = found(services.subscriptions.by_id(subscription_id))
    with services.editing() as editor:
        if action == "remove":
            editor.unsubscribe(subscription)
        else:
            editor.set_subscription(subscription.id, paused=action == "pause")
    return see(f"/sites/{subscription.site_id}", tab="subscribers")


@routes.post("/sites/{site_id}/rules/remove")
def remove_rule(
    services: Services,
    site_id: Id,
    argument: Annotated[Literal["ignore", "ignore_text", "allow_actions"], Form()],
    value: Text,
) -> Response:
    with services.editing() as editor:
        others = [each for each in editor.watch(site_id).arguments[argument] if each != value]
        registry.edit_watch(editor, site_id, {argument: others}, {}, services.config)
    return see(f"/sites/{site_id}", tab="passed" * (argument == "allow_actions"))


@routes.post("/sites/{site_id}/allow")
def allow_link(services: Services, site_id: Id, url: Text, number: Annotated[int, Form(ge=1)] = 1) -> Response:
    link = found(next((each for each in services.history.passed_over(site_id) if each.url == url), None))
    with services.editing() as editor:
        allow(editor, site_id, link, services.config)
    return see(f"/sites/{site_id}", tab="passed", page=number * (number > 1))


@routes.post("/sites/{site_id}/mutes/{mute_id}/remove")
def unmute(services: Services, site_id: Id, mute_id: Id) -> Response:
    services.mutes.remove(site_id, mute_id)
    return see(f"/sites/{site_id}")


@routes.get("/sites/{site_id}/delete")
def ask_to_delete(request: Request, services: Services, site_id: Id) -> Response:
    return screen(request, "delete", site=services.site(site_id))


@routes.post("/sites/{site_id}/{action}")
def act_on_site(
    services: Services,
    site_id: Id,
    action: Literal["check", "pause", "resume", "read", "unwatch", "delete"],
    until: Until = None,
) -> Response:
    services.site(site_id)
    if action == "delete":
        services.delete_site(site_id)
        return see("/")
    if action == "check":
        services.check_now(site_id)
    elif action == "read":
        services.unread.mark_all(site_id, until)
    else:
        with services.editing() as editor:
            if action == "unwatch":
                editor.remove_watch(site_id)
            else:
                editor.set_watch(site_id, paused=action == "pause")
    return see(f"/sites/{site_id}")


@routes.post("/read")
def read_all(services: Services, until: Until = None) -> Response:
    services.unread.mark_all(None, until)
    return see("/")


@routes.post("/runs/{run_id}/ignore")
def mute(services: Services, run_id: Id, url: Text, edit: Text, line: Annotated[int | None, Form()] = None) -> Response:
    return see(f"/runs/{run_id}", muted=services.mute(found(services.history.run(run_id)), url, edit, line).id)


@routes.post("/deliveries/{delivery_id}/retry")
def retry(services: Services, delivery_id: str) -> Response:
    services.outbox.retry(delivery_id.replace("\0", ""))
    return see("/deliveries")
