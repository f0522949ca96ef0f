"""Measurements on public data. docs/benchmarks.md has the figures and the methods."""
