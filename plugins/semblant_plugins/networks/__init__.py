"""Fetching, exporting and running the Hugging Face models behind the neural extractors."""
