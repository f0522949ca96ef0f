"""The routes for a study's owner and for its participants."""
