"""What a collection and a registry hold, as reports."""
