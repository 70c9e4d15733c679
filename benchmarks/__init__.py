"""Full-size accuracy and speed. See docs/benchmarks.md."""
