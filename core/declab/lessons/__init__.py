"""Lessons: their files, the experiments that they describe, and the claims that they make."""
