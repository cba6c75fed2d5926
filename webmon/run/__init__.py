"""One site's run: its wiring, its driver, and what goes with its requests."""
