"""Measures of rankings and partitions."""
