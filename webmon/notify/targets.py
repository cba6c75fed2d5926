"""Who is told: an e-mail address, a webhook, or an Apprise URL."""

import base64
import re
import secrets
from typing import Literal
from urllib.parse import urlsplit

from webmon.content.urls import normalise
from webmon.errors import WebmonError

HIDDEN = "***"
_ADDRESS = re.compile(r"[\w!#$&'*+/=^`{}~-]+(\.[\w!#$&'*+/=^`{}~-]+)*@[\w-]+(\.[\w-]+)*", re.ASCII)
_PLAIN_PATH = re.compile(r"([/._-]+([a-z]{1,15}\d?|v?\d{1,3}))*/?")  # words, and nothing that could be a key


class DeliveryError(Exception):
    """The message holds no secret."""

    def __init__(self, why: str, for_good: bool = False, only_this: bool = False) -> None:
        super().__init__(why)
        self.for_good = for_good  # no retry can help
        self.only_this = only_this  # the target may well take its other deliveries


def kind_of(target: str) -> Literal["mail", "webhook", "chat"]:
    return (
        "mail" if "://" not in target else "webhook" if target.lower().startswith(("http://", "https://")) else "chat"
    )


def checked_address(typed: str) -> str:
    local, _, domain = typed.strip().removeprefix("mailto:").rpartition("@")
    try:
        address = f"{local}@{domain.encode('idna').decode().lower()}"
    except UnicodeError:
        address = ""
    if not _ADDRESS.fullmatch(address) or len(address) > 254:
        raise WebmonError(f"{typed!r} is not an e-mail address.")
    return address


def checked_target(typed: str) -> str:
    target = typed.strip()
    kind = kind_of(target)
    if kind == "mail":
        return checked_address(target)
    if kind == "chat":
        from webmon.notify.chat import is_known

        if is_known(target):
            return target
    elif normalise(target) and not re.search(r"\s", target):
        return target
    raise WebmonError(f"{target.partition('://')[0]}://{HIDDEN} is not a webhook or an Apprise URL that can be used.")


def new_secret(target: str) -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(24)).decode()}" if kind_of(target) == "webhook" else ""


def shown(target: str) -> str:
    """For logs, lists and exports. Many URLs are secrets in themselves."""
    kind = kind_of(target)
    if kind != "webhook":
        return target if kind == "mail" else f"{target.partition('://')[0]}://{HIDDEN}"
    parts = urlsplit(target)
    if "@" not in parts.netloc and not parts.query and not parts.fragment and _PLAIN_PATH.fullmatch(parts.path):
        return target
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/{HIDDEN}"
