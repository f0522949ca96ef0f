"""Finding copies of one picture."""
