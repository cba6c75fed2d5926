"""A run's changes as text, HTML, JSON and rupinfo."""
