"""Watches whole web sites and says what is new, changed or gone."""

__version__ = "0.1.0"
