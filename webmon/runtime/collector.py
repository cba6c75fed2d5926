"""Tunes Python's cycle collector, for the processes that webmon's own commands start."""

import gc


def collect_seldom() -> None:
    """Imports and a crawl make many objects and few cycles, so the usual pace only wastes time."""
    gc.set_threshold(50_000, 20, 20)


def spare_what_is_loaded() -> None:
    """What is loaded by now lives to the end, so the collector need not look at it again, nor at exit."""
    gc.freeze()
