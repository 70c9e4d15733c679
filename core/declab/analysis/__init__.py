"""Projection, scores and diagnostics. Nothing here feeds back into training."""
