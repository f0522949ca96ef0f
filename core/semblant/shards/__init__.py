"""A collection in several stores, searched as one."""
