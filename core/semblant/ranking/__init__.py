"""From queries to hits: examples, scoring by blocks, priors, fusion and the top k."""
