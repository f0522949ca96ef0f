"""Looking after a store: checking it, copying it, and following its folders."""
