"""Runs at rest: fit, save, export, replay and sweep."""
