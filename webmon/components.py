from collections.abc import Mapping

from scrapy.settings import BaseSettings


def add_components(settings: BaseSettings, name: str, components: Mapping[str, object]) -> None:
    """Adds to a setting such as ITEM_PIPELINES. Where the user names one of them, by path or class, that stands."""
    present = settings.getdict(name)
    named = {key if isinstance(key, str) else f"{key.__module__}.{key.__qualname__}" for key in present}
    missing = {key: value for key, value in components.items() if key not in named}
    # One above what is there, or Scrapy would put that back when it merges the settings of its process.
    settings.set(name, present | missing, (settings.getpriority(name) or 0) + 1)
