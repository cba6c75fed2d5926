"""Shortens the start of a crawl."""

import threading
from importlib import import_module


def load_aiohttp_aside() -> None:
    """Most of its import is OpenSSL reading certificates, which another core can do while this one imports the rest."""
    threading.Thread(target=import_module, args=("aiohttp",), name="webmon-import").start()
