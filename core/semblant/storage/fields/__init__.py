"""What is known of items besides their pixels, and choosing items by it."""
