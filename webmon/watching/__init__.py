"""Watches: registering them, and running them when they are due."""
