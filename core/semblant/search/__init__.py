"""From a user's query to hits: the pipeline and its executor."""
