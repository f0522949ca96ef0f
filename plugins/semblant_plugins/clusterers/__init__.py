"""From distances to a partition."""
