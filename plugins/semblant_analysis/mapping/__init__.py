"""Laying items out in two dimensions, by a view or by what people said."""
