"""What is done with a collection besides searching it."""
