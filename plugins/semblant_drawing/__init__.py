"""Results as pictures: sheets with Pillow, and plots with matplotlib."""
