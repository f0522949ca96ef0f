"""Inter-rater reliability: how far subjects agree, and so how well anything can agree with them."""
