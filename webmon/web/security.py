"""The operator's token, protection against cross-site posts, and limits on what is sent."""

import hashlib
import hmac
import math
import os
import secrets
import time
from collections import defaultdict, deque
from contextlib import suppress
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webmon.config import Config
from webmon.errors import WebmonError
from webmon.report.text import counted
from webmon.store.people.sessions import Sessions

COOKIE = "webmon_session"
LARGEST_BODY = 100_000  # bytes
SESSION_LASTS = 30 * 86_400
_LINK_LASTS = 3_600  # seconds
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Keys:
    def __init__(self, config: Config, sessions: Sessions) -> None:
        self._sessions = sessions
        self._token = config.token or _kept_token(config)
        # A token that the operator chose stays out of the log: the link has a stand-in that soon expires.
        self.for_the_link = secrets.token_urlsafe(24) if config.token else self._token
        self._link_expires = time.monotonic() + _LINK_LASTS

    def is_token(self, given: str) -> bool:
        return same(given, self._token)

    def signs_in(self, given: str) -> bool:
        return self.is_token(given) or (same(given, self.for_the_link) and time.monotonic() < self._link_expires)

    def derived(self, purpose: str) -> str:
        return hmac.new(self._token.encode(), purpose.encode(errors="replace"), hashlib.sha256).hexdigest()[:40]

    def new_session(self) -> str:
        """A cookie's value."""
        session = f"{secrets.token_hex(12)}.{int(time.time()) + SESSION_LASTS}"
        return f"{session}.{self.derived(f'session {session}')}"

    def has_session(self, request: Request) -> bool:
        if not hasattr(request.state, "has_session"):
            session, _, proof = request.cookies.get(COOKIE, "").rpartition(".")
            is_ours = same(proof, self.derived(f"session {session}"))
            is_current = is_ours and time.time() < int(session.partition(".")[2])
            request.state.has_session = is_current and not self._sessions.has_ended(session)
        return bool(request.state.has_session)

    def end_session(self, request: Request) -> None:
        if self.has_session(request):
            session = request.cookies[COOKIE].rpartition(".")[0]
            self._sessions.end(session, int(session.partition(".")[2]))

    def has_bearer(self, request: Request) -> bool:
        kind, _, given = request.headers.get("authorization", "").partition(" ")
        return kind.lower() == "bearer" and self.is_token(given.strip())


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))


def _kept_token(config: Config) -> str:
    file = config.home / "token"
    try:
        with (
            suppress(FileExistsError),
            os.fdopen(os.open(file, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600), "w") as new,
        ):
            new.write(secrets.token_urlsafe(32))
        token = file.read_text().strip()
    except OSError as error:
        raise WebmonError(f"{file} cannot be used: {error.strerror}.") from None
    if not token:
        raise WebmonError(f"{file} is empty; delete it, and a new token is made.")
    return token


def refuse_cross_site(request: Request) -> None:
    fetched, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if fetched:
        foreign = fetched not in ("same-origin", "none")
    else:
        foreign = origin is not None and urlsplit(origin).netloc != request.headers.get("host")
    if request.method == "POST" and foreign:
        raise HTTPException(403, "This form was sent from another site.")


def too_many(what: str, seconds: float) -> HTTPException:
    minutes = math.ceil(seconds / 60)
    wait = counted(minutes, "minute") if minutes < 100 else counted(math.ceil(minutes / 60), "hour")
    return HTTPException(429, f"{what}; try again in {wait}.", {"Retry-After": str(math.ceil(seconds))})


class RateLimit:
    """So many in an hour from one client."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._times: dict[str, deque[float]] = defaultdict(deque)
        self._swept_at = time.monotonic()

    def __call__(self, request: Request) -> None:
        now, client = time.monotonic(), request.client.host if request.client else ""
        if now - self._swept_at > 600:
            recent = {each: times for each, times in list(self._times.items()) if times and now - times[-1] < 3_600}
            self._times, self._swept_at = defaultdict(deque, recent), now
        times = self._times[":".join(client.split(":")[:4])]  # an IPv6 client has a whole /64
        while times and now - times[0] > 3_600:
            times.popleft()
        if len(times) >= self._most:
            raise too_many("There have been too many requests from here", times[0] + 3_600 - now)
        times.append(now)


class Guard:
    """Caps every request's size, but for the receiver, which has its own cap; and adds the safe headers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def capped() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > LARGEST_BODY and scope["path"] != "/rup":
                raise HTTPException(413, f"The request is over the limit of {LARGEST_BODY:,} bytes.")
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._app(scope, capped, with_headers)
