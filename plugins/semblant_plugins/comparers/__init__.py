"""Telling copies from pictures that only look alike."""
