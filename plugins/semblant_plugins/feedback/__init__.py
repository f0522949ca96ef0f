"""Ways to make one distance of several examples' distances."""
