"""Measuring systems against the truth."""
