"""Finds the browser, and sets scrapy-playwright up for it."""

import os
import shutil
from importlib.util import find_spec

from scrapy.settings import BaseSettings

from webmon.config import Config
from webmon.errors import WebmonError

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


def configure_browser(settings: BaseSettings, config: Config) -> None:
    if find_spec("scrapy_playwright") is None:
        raise WebmonError("render needs the browser extra and Chromium: pip install '.[browser]'.")
    program = next(filter(None, map(shutil.which, [config.browser] if config.browser else _NAMES)), None)
    if program is None:
        raise WebmonError("render needs Chromium: install it, or give its path as WEBMON_BROWSER.")
    options = {
        "executable_path": program,
        "chromium_sandbox": not (hasattr(os, "geteuid") and os.geteuid() == 0),  # it cannot start as root
        "handle_sigint": False,
        "args": ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"],  # webmon fetches everything for it
    }
    settings.setdict(
        {"PLAYWRIGHT_LAUNCH_OPTIONS": options, "PLAYWRIGHT_PROCESS_REQUEST_HEADERS": None}, priority="project"
    )
