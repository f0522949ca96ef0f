"""Retrieval as classification: posteriors over classes, and how far two models can be told apart."""
