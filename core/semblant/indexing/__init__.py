"""Getting images into a collection: scan, plan, describe, commit, calibrate."""
