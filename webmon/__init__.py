"""Watches whole web sites and says what is new, changed or gone.

`check` runs one site from a Python program, and `Addon` judges any Scrapy spider's items. Both load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from webmon.errors import WebmonError
from webmon.runtime.version import __version__

if TYPE_CHECKING:
    from webmon.addon import Addon
    from webmon.api.check import Report, check

__all__ = ["Addon", "Report", "WebmonError", "__version__", "check"]
_HOMES = {"Addon": "webmon.addon", "Report": "webmon.api.check", "check": "webmon.api.check"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'webmon' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
