"""Tells a run's changes as stories: one for each thing that happened. telling.py gives the order of the steps."""
