"""Learning the weights of fused views from labels or a study."""
