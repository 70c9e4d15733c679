"""The trainer, the start, and ways to observe a trainer."""
