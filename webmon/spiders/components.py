from collections.abc import Mapping

from scrapy.settings import BaseSettings


def add_components(settings: BaseSettings, name: str, components: Mapping[str, object]) -> None:
    """Adds to a setting such as ITEM_PIPELINES. Where the user names one of them, by path or class, that stands."""
    present = settings.getdict(name)
    named = {key if isinstance(key, str) else f"{key.__module__}.{key.__qualname__}" for key in present}
    missing = {key: value for key, value in components.items() if key not in named}
    # One above what is there, or Scrapy would put that back when it merges the settings of its process.
    settings.set(name, present | missing, (settings.getpriority(name) or 0) + 1)


def drop_unimported(settings: BaseSettings, name: str, component: str) -> None:
    """Takes out one of Scrapy's default components that is slow to import. Set to None, it would still be imported."""
    settings[f"{name}_BASE"].pop(component, None)
