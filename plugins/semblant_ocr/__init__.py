"""The words in pictures: reading them, and searching by them."""
