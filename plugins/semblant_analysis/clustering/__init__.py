"""Organising items into groups, by a view or by what people said."""
