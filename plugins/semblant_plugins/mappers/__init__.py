"""From distances to points in the plane."""
