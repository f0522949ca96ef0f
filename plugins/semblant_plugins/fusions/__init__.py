"""Ways to make one distance of several views' distances."""
