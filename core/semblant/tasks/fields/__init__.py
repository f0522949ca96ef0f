"""Setting, importing and listing the fields of items."""
