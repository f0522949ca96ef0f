"""Places that pictures are listed in and read from."""
