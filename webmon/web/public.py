"""Subscribers' screens. A mailed link proves an address; opening one only shows a button."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response

from webmon.errors import WebmonError
from webmon.notify.digest import Digest
from webmon.notify.targets import checked_address
from webmon.report.rows import Row
from webmon.report.story_rows import all_rows
from webmon.report.text import alert_lines, where
from webmon.store.people.correspondence import Pending, new_pending
from webmon.store.people.subscriptions import Subscription
from webmon.stories.story import Story
from webmon.web.rendering import screen, see
from webmon.web.security import RateLimit, refuse_cross_site, too_many
from webmon.web.services import AppServices, PageNumber, Services, paged

_SECTIONS_PER_PAGE, _ROWS = 25, 200

signing_up = APIRouter(dependencies=[Depends(refuse_cross_site)])
leaving = APIRouter()  # a mail program posts here from elsewhere (RFC 8058)

Text = Annotated[str, Form()]
_limit = Depends(RateLimit(10))


def _pending(services: AppServices, token: str, action: str) -> Pending:
    pending = services.signup.letters.pending(token) if token.isalnum() else None
    if pending is None or pending.action != action:
        raise HTTPException(404, "This link is not valid, or has expired. It may have been cut short.")
    return pending


def _mail_link(
    request: Request, services: AppServices, pending: Pending, subject: str, lead: str, path: str
) -> Response:
    """The answer is the same whatever is known of the address."""
    link = f"{services.config.public_url.rstrip('/')}/{path}/{pending.token}"
    text = f"{lead}\n\n{link}\n\nThe link works for three days. If it was not you who asked, do nothing.\n"
    if not services.config.can_mail:
        raise HTTPException(503, "This service cannot send mail yet, so no link was sent. Please tell its operator.")
    if wait := services.signup.letters.reply(pending.address, subject, text, pending):
        raise too_many("Too much mail has been asked for lately", wait)
    return screen(request, "message", title="Check your mail", text=f"A link is on its way to {pending.address}.")


@signing_up.get("/subscribe")
def subscribe_form(request: Request, services: Services) -> Response:
    error = "" if services.config.can_mail else "This service cannot send mail yet, so no one can register."
    return screen(request, "subscribe", url="", email="", error=error, reach=services.signup.reach)


@signing_up.post("/subscribe", dependencies=[_limit])
def subscribe(request: Request, services: Services, url: Text = "", email: Text = "") -> Response:
    try:
        pending = services.signup.request(checked_address(email), "register", url)
    except WebmonError as error:
        return screen(request, "subscribe", 400, url=url, email=email, error=str(error), reach=services.signup.reach)
    lead = f"Someone asked to be told at this address of changes to this page, and to {services.signup.reach}:\n\n  {pending.url}\n\nTo confirm, open:"
    return _mail_link(request, services, pending, "webmon: confirm your registration", lead, "confirm")


@signing_up.get("/confirm/{token}")
def confirm_form(request: Request, services: Services, token: str) -> Response:
    pending = _pending(services, token, "register")
    if pending.done:
        return confirm(request, services, token)
    return screen(
        request,
        "message",
        title="Confirm",
        text=f"Tell {pending.address} of changes to {pending.url}, and to {services.signup.reach}?",
        button="Confirm",
    )


@signing_up.post("/confirm/{token}")
def confirm(request: Request, services: Services, token: str) -> Response:
    return screen(
        request,
        "message",
        title="You are registered",
        text=services.signup.confirm(_pending(services, token, "register")),
    )


@signing_up.get("/mine")
def list_form(request: Request) -> Response:
    return screen(request, "mine", email="")


@signing_up.post("/mine", dependencies=[Depends(RateLimit(10))])
def ask_for_list(request: Request, services: Services, email: Text = "") -> Response:
    pending = new_pending(checked_address(email), "list", "")
    return _mail_link(
        request, services, pending, "webmon: your pages", "To see or cancel your registrations, open:", "mine"
    )


@signing_up.get("/mine/{token}")
def mine(request: Request, services: Services, token: str) -> Response:
    address = _pending(services, token, "list").address
    theirs = services.subscriptions.of_target(address)
    paused = {each.id for each in theirs if (watch := services.watches.of_site(each.site_id)) and watch.plan.paused}
    return screen(request, "mine", email=address, subscriptions=theirs, paused=paused)


@signing_up.post("/mine/{token}")
def cancel(services: Services, token: str, watch: Annotated[int, Form()]) -> Response:
    own = services.subscriptions.of_target(_pending(services, token, "list").address)
    services.signup.cancel(each for each in own if each.id == watch)
    return see(f"/mine/{token}")


def _subscription(services: AppServices, token: str) -> Subscription | None:
    if not re.fullmatch("[0-9a-f]{32}", token):
        raise HTTPException(404, "This link is not valid, so nothing was cancelled. It may have been cut short.")
    return services.subscriptions.by_token(token)


def _not_subscribed(request: Request) -> Response:
    text = "No subscription has this link. If it is the whole link from your mail, that one has been cancelled already."
    return screen(request, "message", title="There is nothing to cancel", text=text)


@leaving.get("/unsubscribe/{token}")
def unsubscribe_form(request: Request, services: Services, token: str) -> Response:
    if (subscription := _subscription(services, token)) is None:
        return _not_subscribed(request)
    text = f"Stop being told when {subscription.start} changes?"
    return screen(request, "message", title="Unsubscribe", text=text, button="Unsubscribe")


@leaving.post("/unsubscribe/{token}")
def unsubscribe(request: Request, services: Services, token: str) -> Response:
    if (subscription := _subscription(services, token)) is None:
        return _not_subscribed(request)
    services.signup.cancel([subscription])
    return screen(request, "message", title="You are unsubscribed", text="No more mail about that site will be sent.")


@leaving.get("/told/{delivery_id}")
def told(request: Request, services: Services, delivery_id: str, number: PageNumber = 1) -> Response:
    """All of a message that had to be cut short. Only those who got the message know its id."""
    delivery = services.outbox.by_id(delivery_id) if re.fullmatch("msg_[0-9a-f]{32}", delivery_id) else None
    subscription = delivery and delivery.subscription_id and services.subscriptions.by_id(delivery.subscription_id)
    digest = services.digests.of(delivery, subscription) if delivery and subscription else None
    if digest is None:
        raise HTTPException(404, "This link is not valid, or its message is no longer kept.")
    return screen(request, "told", digest=digest, listed=paged(partial(_sections, digest), number, _SECTIONS_PER_PAGE))


def _sections(digest: Digest, offset: int, limit: int) -> list[tuple[Story | None, list[Row]]]:
    """The failures and stories, each in pieces of a bounded length."""

    def pieces() -> Iterator[tuple[Story | None, list[Row]]]:
        failures = [Row("field", [(line, False)]) for line in alert_lines(digest.report.run)]
        yield from ((None, failures[at : at + _ROWS]) for at in range(0, len(failures), _ROWS))
        for story in digest.report.stories:
            shown = all_rows(story) + [Row("heading", [(where(story), False)])] * bool(story.also)
            shown += (Row("context", [(url, False)]) for url in story.also)
            yield from ((None if at else story, shown[at : at + _ROWS]) for at in range(0, len(shown) or 1, _ROWS))

    return list(islice(pieces(), offset, offset + limit))
