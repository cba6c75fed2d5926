"""`login`: signs in through the site's own form, and again whenever the session ends."""

import asyncio
import re
from collections import Counter
from contextlib import suppress
from typing import Self
from urllib.parse import quote_plus, unquote
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from webmon.content.address import Address
from webmon.content.challenge import LOG_OUT
from webmon.content.document import Capture
from webmon.content.readers import within_limits
from webmon.crawl.access import Access
from webmon.crawl.auth.evidence import Shown
from webmon.crawl.auth.sign_in_forms import complaint_on, has_sign_in_form
from webmon.errors import describe_exception
from webmon.middlewares.sign_in_form import Answer, SignInFailed, new_session, send_password
from webmon.middlewares.sign_in_proof import Proof
from webmon.report.rows import shortened
from webmon.run.failures import Refusal
from webmon.run.fetch import FETCH, Fetch, stand_down_unless
from webmon.run.responses import header, redirect_target

_PATIENCE = 5  # seconds for which other pages wait for a session's first
_MOST_IN_VAIN = {
    "link": 1,
    "form": 2,
    "status": 2,
    "missing": 3,
    "no way out": 3,
    "redirect": 3,
}  # sign-ins, after which such a sign is not believed
_WAY_OUT = re.compile(LOG_OUT.encode(), re.IGNORECASE)
_LINK = re.compile(rb"""href\s*=\s*["']?([^"'\s>]+)""", re.IGNORECASE)


class _Door:
    """One run's sign-ins."""

    def __init__(self) -> None:
        self.lock = asyncio.Lock()
        self.number = 0  # of the session; 0 before the first
        self.witness: Fetch | None = None  # the session's first page, which goes alone
        self.is_answered = asyncio.Event()
        self.is_over = True
        self.has_a_way_out = False  # the start page offers to log out
        self.problem = ""
        self.proof: Proof | None = None
        self.shown = Shown.NOT  # that a sign-in has worked
        self.shown_by = ""  # the page that has settled that
        self.is_turned_away = False  # from some page, as a stranger would be
        self.failure = ""  # what to say if nothing shows it
        self.in_vain: Counter[str] = Counter()


class SignInMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._doors: WeakKeyDictionary[Access, _Door] = WeakKeyDictionary()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        stand_down_unless(crawler, lambda given: given.credentials.login)
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        fetch: Fetch | None = request.meta.get(FETCH)
        if fetch is None or fetch.tests_the_sign_in or not fetch.access.credentials.login or fetch.hops:
            return
        if fetch.visit.is_elsewhere:
            return
        door = self._doors.setdefault(fetch.access, _Door())
        status = fetch.access.status
        async with door.lock:
            if status.is_session_spoilt and door.shown_by:
                door.is_over, door.witness, status.is_session_spoilt = True, None, False
            if door.is_over and not door.problem:
                await self._open(fetch.access, door)
        if door.problem:
            raise Refusal(door.problem)
        fetch.trusts_stored &= bool(door.shown_by)  # a 304 would show nothing
        door.witness = door.witness or (fetch if fetch.is_for_a_page else None)
        if fetch.is_for_a_page and fetch is not door.witness and not door.is_answered.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(door.is_answered.wait(), _PATIENCE)
            door.is_answered.set()
        if fetch.session_number != door.number:
            fetch.session_number = door.number
            vars(fetch).pop("session", None)

    async def _open(self, access: Access, door: _Door) -> None:
        try:
            await self._sign_in(access, door)
        except SignInFailed as error:
            door.problem = f"sign-in failed: {error}"
            access.status.fail(f"The {door.problem}.", is_grave=True)
        except Exception as error:  # noqa: BLE001 - whatever stopped this would stop the pages too
            door.problem = f"webmon could not sign in: {_masked(describe_exception(error), access)}"
        door.number, door.is_over = door.number + 1, False
        door.is_answered.clear()

    async def _sign_in(self, access: Access, door: _Door) -> None:
        """In a new jar, so that no answer to a request of the old session can undo it."""
        access.session = new_session(access)
        answer = await send_password(self._crawler, access)
        door.proof = proof = Proof(self._crawler, access)
        url, landing = door.shown_by or access.start, answer.page.url
        shown = await proof.shown_by(url, member := await proof.as_the_member(url))
        if not shown and answer.was_led_there and landing != url and not access.rules.would_act(landing):
            shown = min(
                Shown.FAINTLY, await proof.shown_by(landing, await proof.as_the_member(landing), by_wording=False)
            )
            url = landing if shown else url
        said = shortened(_masked(within_limits(complaint_on, answer.page) or "", access), 200).rstrip(".")
        said = said and f"the site says “{said}”"
        if not shown and member.status >= 429 and not _is_a_refusal(answer):
            raise Refusal(f"{url}, which is to show whether the sign-in worked, fails")
        if not shown and (door.shown_by or member.is_a_refusal or _is_a_refusal(answer)):
            raise SignInFailed(said or "the user name or the password was not accepted")
        door.failure = f"The sign-in failed: {said or 'the password may be wrong'}. No page is as a member gets it."
        _note(access, door, url, shown)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        fetch: Fetch | None = request.meta.get(FETCH)
        if fetch is None or fetch.tests_the_sign_in or not (fetch.access.credentials.login and fetch.is_for_a_page):
            return response
        if fetch.is_elsewhere(request.url):
            return response
        door = self._doors[fetch.access]
        if not door.shown_by:  # so the password may be wrong, and is not sent again
            door.is_answered.set()
            await self._look_for_proof(fetch, door, response)
            return response
        signs = _signs(fetch, response)
        if isinstance(response, HtmlResponse) and response.status == 200:
            has_a_way_out = _WAY_OUT.search(response.body) is not None
            signs += ["no way out"] * (door.has_a_way_out and not has_a_way_out)
            door.has_a_way_out |= has_a_way_out and fetch.visit.is_start
        sign = next((each for each in signs if door.in_vain[each] < _MOST_IN_VAIN[each]), "")
        is_current = fetch.session_number == door.number
        if is_witness := is_current and fetch is door.witness:
            door.is_answered.set()
        if not sign:
            return response
        # A link that is asked for again may act again, so for a page that is new that takes a session that is over.
        if is_witness or (fetch.visit.stored is None and is_current and await self._is_still_in(door)):
            door.in_vain[sign] += 1  # a session that works gets this, so it is how the page is
            return response
        if fetch.session_number == door.number and not door.is_over:
            door.is_over, door.witness = True, fetch
        fetch.hops.clear()
        return fetch.request(callback=request.callback, errback=request.errback, priority=request.priority + 1)

    async def _look_for_proof(self, fetch: Fetch, door: _Door, response: Response) -> None:
        assert door.proof
        member, stored = door.proof.look_of(response), fetch.visit.stored
        is_lost = stored is not None and not stored.forward and (bool(fetch.hops) or 300 <= response.status < 429)
        door.is_turned_away |= is_lost or "redirect" in _signs(fetch, response)
        by_wording = door.shown is Shown.NOT
        shown = (
            await door.proof.shown_by(response.url, member, by_wording, with_links=False)
            if member.is_a_page
            else Shown.NOT
        )
        _note(fetch.access, door, response.url, shown)

    async def _is_still_in(self, door: _Door) -> bool:
        assert door.proof
        proof, url = door.proof, door.shown_by
        return await proof.shown_by(url, await proof.as_the_member(url), by_wording=False) is Shown.PLAINLY


def _note(access: Access, door: _Door, url: str, shown: Shown) -> None:
    """Faint evidence settles it only where the last run had no more. Elsewhere it counts unless a page turns us away."""
    status, door.shown = access.status, max(door.shown, shown)
    if not door.shown_by and (shown is Shown.PLAINLY or (shown and access.shows_sign_in_faintly)):
        door.shown_by = url
    is_in = door.shown_by or (door.shown and not door.is_turned_away)
    status.unproven, status.is_shown_faintly = "" if is_in else door.failure, door.shown is Shown.FAINTLY


def _is_a_refusal(answer: Answer) -> bool:
    """The page that a sign-in leads to may ask for a password to change it, and may itself be forbidden."""
    if answer.page.status in (400, 401, 403, 419, 422) and not answer.was_led_there:
        return True
    return has_sign_in_form(answer.page) and not _WAY_OUT.search(answer.page.body)


def _masked(text: str, access: Access) -> str:
    password = access.credentials.auth.partition(":")[2]
    return text.replace(password, "***").replace(quote_plus(password), "***") if password else text


def _signs(fetch: Fetch, response: Response) -> list[str]:
    """What in an answer may mean that the session has ended. Some sites show it only by a link to sign in."""
    login = fetch.access.credentials.login
    led_to = [url for _, url in fetch.hops] + [redirect_target(response) or ""]
    signs = ["redirect"] * any(_is_the_login(url, login) for url in led_to) + ["status"] * (
        response.status in (401, 403)
    )
    signs += ["missing"] * (response.status in (404, 410) and fetch.visit.stored is not None)
    if isinstance(response, HtmlResponse) and response.status == 200 and not _is_the_login(fetch.visit.url, login):
        signs += ["form"] * has_sign_in_form(
            Capture(response.url, 200, header(response, b"Content-Type"), response.body)
        )
        name = _name_of(login)
        links = (unquote(each.decode("latin-1")) for each in _LINK.findall(response.body))
        signs += ["link"] * any(
            name in link.lower() and not re.search("log_?-?out", link, re.IGNORECASE) for link in links if name
        )
    return signs


def _name_of(login: str) -> str:
    """The part of its address that says what it is, such as "wp-login.php" or "special:userlogin"."""
    address = Address.parse(login)
    parts = [
        *address.segments[::-1],
        *(f"{name}={value}" if name != "title" else value for name, value in address.parameters),
    ]
    return next(
        (each.lower() for each in parts if re.search(r"log.?[io]n|sign.?[io]n|anmeld|connexion", each, re.IGNORECASE)),
        "",
    )


def _is_the_login(url: str, login: str) -> bool:
    name = _name_of(login)
    return name in unquote(url).lower() if name else bool(url) and url.partition("?")[0] == login.partition("?")[0]
