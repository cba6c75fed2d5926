"""Subscribers' screens. A mailed link proves an address; opening one only shows a button."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response

from webmon.errors import WebmonError
from webmon.notify.targets import checked_address
from webmon.store.correspondence import Pending, new_pending
from webmon.store.watches import Watch
from webmon.web.rendering import screen, see
from webmon.web.security import RateLimit, refuse_cross_site
from webmon.web.services import AppServices, Services

signing_up = APIRouter(dependencies=[Depends(refuse_cross_site)])
leaving = APIRouter()  # a mail program posts here from elsewhere (RFC 8058)

Text = Annotated[str, Form()]
_limit = Depends(RateLimit(10))


def _pending(services: AppServices, token: str, action: str) -> Pending:
    pending = services.signup.letters.pending(token) if token.isalnum() else None
    if pending is None or pending.action != action:
        raise HTTPException(404, "This link has been used, or has expired.")
    return pending


def _mail_link(
    request: Request, services: AppServices, pending: Pending, subject: str, lead: str, path: str
) -> Response:
    """The answer is the same whatever is known of the address."""
    link = f"{services.config.public_url.rstrip('/')}/{path}/{pending.token}"
    text = f"{lead}\n\n{link}\n\nThe link works for three days. If it was not you who asked, do nothing.\n"
    if not services.signup.letters.reply(pending.address, subject, text, pending):
        raise HTTPException(429, "Too much mail has been asked for lately; try again in an hour.")
    return screen(request, "message", title="Check your mail", text=f"A link is on its way to {pending.address}.")


@signing_up.get("/subscribe")
def subscribe_form(request: Request) -> Response:
    return screen(request, "subscribe", url="", email="", error="")


@signing_up.post("/subscribe", dependencies=[_limit])
def subscribe(request: Request, services: Services, url: Text = "", email: Text = "") -> Response:
    try:
        pending = services.signup.request(checked_address(email), "register", url)
    except WebmonError as error:
        return screen(request, "subscribe", 400, url=url, email=email, error=str(error))
    lead = f"Someone asked to be told at this address when this page changes:\n\n  {pending.url}\n\nTo confirm, open:"
    return _mail_link(request, services, pending, "webmon: confirm your registration", lead, "confirm")


@signing_up.get("/confirm/{token}")
def confirm_form(request: Request, services: Services, token: str) -> Response:
    pending = _pending(services, token, "register")
    return screen(
        request,
        "message",
        title="Confirm",
        text=f"Tell {pending.address} when {pending.url} changes?",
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


@signing_up.post("/mine", dependencies=[_limit])
def ask_for_list(request: Request, services: Services, email: Text = "") -> Response:
    pending = new_pending(checked_address(email), "list", "")
    return _mail_link(
        request, services, pending, "webmon: your pages", "To see or cancel your registrations, open:", "mine"
    )


@signing_up.get("/mine/{token}")
def mine(request: Request, services: Services, token: str) -> Response:
    address = _pending(services, token, "list").address
    return screen(request, "mine", email=address, watches=services.watches.of_target(address))


@signing_up.post("/mine/{token}")
def cancel(services: Services, token: str, watch: Annotated[int, Form()]) -> Response:
    own = services.watches.of_target(_pending(services, token, "list").address)
    services.watches.remove([each.id for each in own if each.id == watch])
    return see(f"/mine/{token}")


def _watch(services: AppServices, token: str) -> Watch | None:
    return services.watches.by_token(token) if token.isalnum() else None


@leaving.get("/unsubscribe/{token}")
def unsubscribe_form(request: Request, services: Services, token: str) -> Response:
    if (watch := _watch(services, token)) is None:
        return screen(
            request, "message", title="You are not subscribed", text="That registration has been cancelled already."
        )
    return screen(
        request,
        "message",
        title="Unsubscribe",
        text=f"Stop being told when {watch.start} changes?",
        button="Unsubscribe",
    )


@leaving.post("/unsubscribe/{token}")
def unsubscribe(request: Request, services: Services, token: str) -> Response:
    if watch := _watch(services, token):
        services.watches.remove([watch.id])
    return screen(request, "message", title="You are unsubscribed", text="No more mail about that site will be sent.")
