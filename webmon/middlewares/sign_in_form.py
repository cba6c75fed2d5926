"""Sends a site's sign-in form, once."""

from typing import Any, NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler

from webmon.content.address import Address
from webmon.content.document import Capture
from webmon.content.readers import within_limits
from webmon.content.urls import likeness, origin_of
from webmon.crawl.access import Access
from webmon.crawl.auth.evidence import place_of
from webmon.crawl.auth.session import Session
from webmon.crawl.auth.sign_in_forms import filled_in, has_sign_in_form
from webmon.errors import describe_status
from webmon.run.failures import Refusal
from webmon.run.fetch import WITH_PASSWORD, run_meta
from webmon.run.responses import header, redirect_target

_MOST_REDIRECTS = 8


class SignInFailed(Exception):
    """The site answered, and did not let us in."""


class Answer(NamedTuple):
    page: Capture
    was_led_there: bool  # by a redirect, so it can be asked for again
    wants_basic: bool  # it asks for basic authentication


def new_session(access: Access) -> Session:
    session = access.session.emptied()
    session.sign_in(f"{access.origin}/", access.credentials.set_cookie_headers(access.origin))
    return session


async def send_password(crawler: Crawler, access: Access) -> Answer:
    login, (user, _, password) = access.credentials.login, access.credentials.auth.partition(":")
    page, _, wants_basic = _unless_failing(await open_page(crawler, access, login))
    if wants_basic:  # a page that turns the browser's own dialog into a session
        return await open_page(crawler, access, page.url, headers=access.credentials.basic_header)
    if (form := within_limits(filled_in, page, user, password)) is None:
        raise SignInFailed(f"{login} gives {_instead_of_a_form(page)}")
    if origin_of(form.url) not in _origins(access):
        raise SignInFailed(f"its form would send the password to {origin_of(form.url)}, which you did not type")
    posted = {"Content-Type": form.content_type, "Origin": origin_of(page.url)} if form.method == "POST" else {}
    options: dict[str, Any] = {"method": form.method, "body": form.body, "headers": {"Referer": page.url, **posted}}
    answer = await open_page(crawler, access, form.url, **options)
    is_refused = answer.page.status == 500 and has_sign_in_form(answer.page)  # as some programs say it
    return answer if answer.was_led_there or is_refused else _unless_failing(answer)


def _unless_failing(answer: Answer) -> Answer:
    if answer.page.status >= 500 or answer.page.status == 429:
        raise Refusal(describe_status(answer.page.status))
    return answer


def _instead_of_a_form(page: Capture) -> str:
    if page.is_redirect:
        return "a redirect to another site"
    if page.status >= 400:
        return describe_status(page.status)
    return "no form with a password; one that a script draws needs steps"


async def open_page(crawler: Crawler, access: Access, url: str, **options: Any) -> Answer:
    """Follows redirects among the origins that the user typed, and keeps every cookie. `options` carry the password."""
    was_led_there, sendings, login = False, 1, access.credentials.login
    password = access.credentials.auth.partition(":")[2]
    ours = dict.fromkeys(("dont_retry", WITH_PASSWORD), bool(options)) | {"dont_cache": True}
    for _ in range(_MOST_REDIRECTS):
        answer = await crawler.engine.download_async(Request(url, meta=run_meta(access, url) | ours, **options))
        access.session.needed |= access.session.keep(url, answer.headers.getlist(b"Set-Cookie"))
        if (target := redirect_target(answer)) is None or origin_of(target) not in _origins(access):
            break
        # The password goes on once, to where the form is really taken, and never back to the login page.
        goes_on = sendings == 1 and (likeness(target) == likeness(url) or place_of(target) != place_of(login))
        is_in_the_address = bool(options) and password in (value for _, value in Address.parse(target).parameters)
        if is_in_the_address and not (goes_on and answer.status in (301, 307, 308)):
            target, is_in_the_address = target.partition("?")[0], False
        is_repeated = is_in_the_address or (goes_on and answer.status >= 307 and bool(options))
        url, options, sendings, was_led_there = target, options if is_repeated else {}, sendings + 1, not is_repeated
    wants_basic = answer.status == 401 and header(answer, b"WWW-Authenticate").lower().startswith("basic")
    return Answer(Capture(url, answer.status, header(answer, b"Content-Type"), answer.body), was_led_there, wants_basic)


def _origins(access: Access) -> tuple[str, str]:
    return access.origin, origin_of(access.credentials.login)
