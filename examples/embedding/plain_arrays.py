"""Criteria, kappa and the learners on plain arrays, with no collection."""

import numpy as np

import semblant

random = np.random.default_rng(0)

# Sets of samples with one mean and three spreads, which only a density tells apart.
stored = [random.normal(0, spread, (500, 2)) for spread in (1, 2, 4)]
[distances] = semblant.compare([random.normal(0, 2, (200, 2))], stored, criterion="ml")
print("minus the log-likelihood:", distances.round(2))
assert distances.argmin() == 1

# Two partitions of six items. Only which items are together counts.
kappa = semblant.kappa(["sea", "sea", "sea", "land", "land", "land"], [1, 1, 2, 2, 2, 2])
print("kappa:", round(kappa, 3))
assert 0 < kappa < 1

# Two simulated subjects sort 60 of 120 items by a feature that is far weaker than the noise.
groups = np.arange(120) % 3
features = np.column_stack([groups, random.normal(0, 5, (120, 4))])
learned = semblant.learn(features[:60], [groups[:60], groups[:60]], learner="metric")
before = np.linalg.norm(features[60:, None] - features[:60], axis=2)
after = learned.distances(features[60:], features[:60])
right = [(groups[d.argmin(axis=1)] == groups[60:]).mean() for d in (before, after)]
print("unseen items whose nearest is of their group: {:.0%}, then {:.0%}".format(*right))
assert right[1] > right[0]
