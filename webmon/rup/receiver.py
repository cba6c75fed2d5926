"""The receiver's endpoint."""

import asyncio
import base64
import threading
import time
from collections import defaultdict
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse

from webmon.content.urls import host_of, likeness, normalise
from webmon.crawl.arguments import Arguments
from webmon.crawl.frontier.levels import LONGEST_URL
from webmon.crawl.links.scope import Scope
from webmon.errors import WebmonError
from webmon.report import rupinfo
from webmon.rup.inbox import Inbox
from webmon.store.database import Database
from webmon.store.watches.hints import Hint, Hints, Senders, token_hash
from webmon.store.watches.queries import Watches

LARGEST = 10_000_000  # bytes
_TIME_LIMIT = 60  # seconds for a record to arrive
_FRESH_FOR = 1.0  # seconds for which the senders and the watches are not read again


class Receiver:
    def __init__(self, database: Database, is_local: bool) -> None:
        self._database = database
        self._is_local = is_local
        self._inbox = Inbox(database.home)
        self._guard = threading.Lock()
        self._read_at = -_FRESH_FOR
        self._senders: dict[str, str] = {}
        self._scopes: dict[str, list[tuple[int, set[str], Scope]]] = {}  # by host

    async def receive(self, request: Request) -> PlainTextResponse:
        try:
            status, why = await self._answer(request)
        except (OSError, WebmonError) as error:
            status, why = (
                503,
                f"The record could not be kept: {getattr(error, 'strerror', None) or 'the store is not available'}.",
            )
        return PlainTextResponse(why + "\n", status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)

    async def _answer(self, request: Request) -> tuple[int, str]:
        if time.monotonic() - self._read_at > _FRESH_FOR:
            await run_in_threadpool(self._refresh)
        site = self._senders.get(token_hash(_token(request.headers.get("authorization", ""))))
        # A page in a local browser, or a proxy in front, would otherwise pass for a local sender.
        relayed = any(name in request.headers for name in ("origin", "forwarded", "x-forwarded-for", "x-real-ip"))
        if site is None and (self._senders or relayed or not self._is_local):
            return 401, "This receiver needs a sender's token."
        too_large = 413, f"The record is over the limit of {LARGEST:,} bytes."
        if int(request.headers.get("content-length", 0)) > LARGEST:
            return too_large
        body = bytearray()
        try:
            async with asyncio.timeout(_TIME_LIMIT):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > LARGEST:
                        return too_large
        except (TimeoutError, ClientDisconnect):
            return 408, f"The record did not arrive within {_TIME_LIMIT} s."
        return await run_in_threadpool(self._take, bytes(body), site)

    def _take(self, body: bytes, site: str | None) -> tuple[int, str]:
        try:
            records = rupinfo.read(body)
        except rupinfo.MalformedRecord as error:
            return 400, str(error)
        entries = [entry for record in records for entry in record.entries]
        urls = [normalise(entry.url) for entry in entries]
        if site and not all(
            url and _is_within(url, site) for url in [*urls, *(normalise(record.site) for record in records)]
        ):
            return 403, f"This token is for {site} only."
        self._inbox.keep(body)
        named = zip(urls, ((entry.at if entry.change == "new" else 0) for entry in entries), strict=True)
        if hinted := self._hinted({Hint(url, at) for url, at in named if url and len(url) <= LONGEST_URL}):
            Hints(self._database).add(hinted)
        return 200, "OK"

    def _hinted(self, named: set[Hint]) -> dict[int, list[Hint]]:
        hinted = defaultdict(list)
        for url, new_at in named:
            labels = host_of(url).split(".")
            for host in (".".join(labels[at:]) for at in range(len(labels))):
                for site_id, starts, scope in self._scopes.get(host, ()):
                    if url in scope or likeness(url) in starts:
                        hinted[site_id].append(Hint(url, new_at))
        return hinted

    def _refresh(self) -> None:
        with self._guard:
            if time.monotonic() - self._read_at <= _FRESH_FOR:
                return
            homes, scopes = Hints(self._database).homes(), defaultdict(list)
            for watch in Watches(self._database).all():
                if not watch.plan.paused and (home := homes.get(watch.site_id)):
                    arguments = Arguments(
                        watch.start, "", *(watch.arguments[name] for name in ("scope", "allow", "deny"))
                    )
                    scopes[host_of(home)].append(
                        (watch.site_id, {likeness(watch.start), likeness(home)}, Scope(arguments, home))
                    )
            self._senders, self._scopes = Senders(self._database).sites_by_hash(), scopes
            self._read_at = time.monotonic()


def _is_within(url: str, site: str) -> bool:
    return (url.partition("://")[2].removeprefix("www.") + "/").startswith(
        site.partition("://")[2].removeprefix("www.")
    )


def _token(authorization: str) -> str:
    kind, _, value = authorization.partition(" ")
    if kind.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).decode().partition(":")[2]
    return value.strip()
