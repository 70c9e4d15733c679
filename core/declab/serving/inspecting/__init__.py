"""The Inspect page: one board, whose views all show one selection."""
