"""Training sets, read and written in their usual formats."""
