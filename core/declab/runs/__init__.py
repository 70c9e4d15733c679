"""Runs: their history, their workers, and their saved form."""
