"""Scoring a store's items against examples: first stages, exact scans and top-k."""
