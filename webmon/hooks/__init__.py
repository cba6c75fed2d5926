"""The hook layer: extend a crawl with one small class. docs/hooks.md is the guide."""

from webmon.hooks.base import Hook, HookRequestError, Query, Results

__all__ = ["Hook", "HookRequestError", "Query", "Results"]
