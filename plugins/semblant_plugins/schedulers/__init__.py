"""Ways to reach workers on other machines."""
