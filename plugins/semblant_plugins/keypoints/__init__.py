"""What the keypoint extractor, its density, its criterion and their re-rankers share."""
