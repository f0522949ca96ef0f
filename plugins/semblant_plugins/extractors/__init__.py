"""From an image to feature samples."""
