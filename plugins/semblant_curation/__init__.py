"""Finding the faults of a training set, and choosing from it."""
