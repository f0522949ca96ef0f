"""Finding the files that a collection is made of."""
