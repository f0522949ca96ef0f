"""Each rule for a fusion, a feedback rule, a re-ranker and a mapper can fail."""

import numpy as np
import pytest

import semblant


class Standardised(semblant.Fusion):
    far = None

    def normalise(self, distances, view):
        return distances - np.nanmean(distances, axis=1, keepdims=True)


class Similarity(semblant.Fusion):
    def fuse(self, distances, weights):
        return -sum(distances)


class Shifted(semblant.Fusion):
    def fuse(self, distances, weights):
        return 1 + sum(distances)


class InPlace(semblant.Fusion):
    def normalise(self, distances, view):
        distances -= view.zero
        return distances


class Backwards(semblant.Feedback):
    def combine(self, distances, examples):
        return -distances[0]


class Scaled(semblant.Feedback):
    def combine(self, distances, examples):
        return distances[0] / (1 + distances[0].max())


class Reversed(semblant.Reranker):
    def rerank(self, candidates):
        return candidates.distances[::-1]


class Shuffled(semblant.Reranker):
    def rerank(self, candidates):
        return np.random.default_rng().random(len(candidates.distances))


class NeedsTwo(semblant.Reranker):
    def rerank(self, candidates):
        return candidates.distances + candidates.distances[1]


class Scattering(semblant.Mapper):
    def lay_out(self, distances, seed):
        return np.random.default_rng(seed).random((len(distances), 2))


@pytest.mark.parametrize(
    ("component", "rule"),
    [
        (Standardised, "block size"),
        (Similarity, "closest in every view"),
        (Shifted, "a copy is at 0"),
        (InPlace, "read-only input"),
        (Backwards, "near the liked examples"),
        (Scaled, "block size"),
        (Reversed, "exact copy stays first"),
        (Shuffled, "same result"),
        (NeedsTwo, "on one candidate"),
        (Scattering, "far apart stay apart"),
    ],
)
def test_a_broken_rule_is_named(component, rule, registry):
    with pytest.raises(semblant.PluginError, match=rule):
        semblant.testing.check(component, registry=registry)
