"""Looking after a store: describe, check, back up, relocate and remove."""
