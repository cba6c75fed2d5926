"""Copying, backing up and pruning a whole store."""
