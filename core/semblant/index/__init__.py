"""Scoring a store's items against examples: block scans, the float32 cache and top-k."""
