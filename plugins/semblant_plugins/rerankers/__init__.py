"""Ways to give new distances to the closest items."""
