"""What a subclass of the spider builds its own rules from."""

from webmon.run.rules import EVERY_LINK, PageLinks

__all__ = ["EVERY_LINK", "PageLinks"]
