"""Getting images into a collection. `indexer.py` calls the steps in order."""
