"""From features and judgements to distances that follow people."""
