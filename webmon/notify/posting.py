"""Posts a message over HTTP, within a time limit, and says what a refusal means."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import requests

from webmon.config import Config
from webmon.notify.targets import ASKED_TO_WAIT, LONGEST_ASKED_WAIT, DeliveryError
from webmon.runtime.tls import tls_context
from webmon.runtime.version import __version__

Result = TypeVar("Result")

TIMEOUT = 20  # seconds, in all


def in_time(action: Callable[[], Result]) -> Result:
    """A socket's time-out holds for each read, so it does not stop a server that drips its answer."""
    future: Future[Result] = Future()

    def act() -> None:
        try:
            future.set_result(action())
        except Exception as error:  # noqa: BLE001 - it is raised again in the caller's thread
            future.set_exception(error)

    threading.Thread(target=act, daemon=True).start()
    try:
        return future.result(TIMEOUT)
    except (TimeoutError, requests.Timeout):
        raise DeliveryError(f"no answer within {TIMEOUT} s") from None


class _Trusting(requests.adapters.HTTPAdapter):
    """Trusts what a crawl trusts."""

    def __init__(self, config: Config) -> None:
        self._context = tls_context(config.ca_file)
        super().__init__()

    def init_poolmanager(self, *args: Any, **options: Any) -> None:
        super().init_poolmanager(*args, **options, ssl_context=self._context)

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        return super().proxy_manager_for(proxy, **options, ssl_context=self._context)


def post(config: Config, url: str, body: bytes, headers: Mapping[str, str]) -> requests.Response:
    """The answer's body is not read. No redirect is followed, and no error quotes the URL, which may be a secret."""

    def ask() -> requests.Response:
        with requests.Session() as session:
            session.mount("https://", _Trusting(config))
            sent = {"User-Agent": f"webmon/{__version__}", **headers}
            with session.post(url, body, headers=sent, timeout=TIMEOUT, allow_redirects=False, stream=True) as answer:
                return answer

    try:
        return in_time(ask)
    except requests.exceptions.SSLError:
        raise DeliveryError("no trusted TLS connection") from None
    except (requests.RequestException, ValueError):
        raise DeliveryError("no connection") from None


def refusal(answer: requests.Response, why: str, **meaning: bool) -> DeliveryError:
    asked, wait = answer.headers.get("Retry-After", "").strip(), 0.0
    with suppress(ValueError):
        wait = float(asked) if asked[:1].isdecimal() else parsedate_to_datetime(asked).timestamp() - time.time()
    if wait > 0 and not meaning.get("for_good"):
        return DeliveryError(f"{why}; {ASKED_TO_WAIT}", wait=min(LONGEST_ASKED_WAIT, wait))
    return DeliveryError(why, was_answered=True, **meaning)


def deliver(config: Config, url: str, body: bytes, headers: Mapping[str, str]) -> None:
    answer = post(config, url, body, headers)
    if (status := answer.status_code) == 410:
        raise refusal(answer, "HTTP 410, so this subscriber is now paused", for_good=True, is_gone=True)
    if not 200 <= status < 300:
        only_this = status < 500 and status != 429
        raise refusal(answer, f"HTTP {status}", for_good=status == 413, is_too_large=status == 413, only_this=only_this)
