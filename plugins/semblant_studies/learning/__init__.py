"""Learned views: from a study and some views to distances that follow people."""
