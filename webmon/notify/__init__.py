"""Deliveries: what a subscriber is told, and how it gets there."""
