"""Human judgements: reading, keeping and comparing them."""
