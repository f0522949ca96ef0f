import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semblant
from semblant_studies.web.designs import adaptive, balanced
from semblant_studies.web.designs.embedding import Embedding

POINTS = np.random.default_rng(0).normal(size=(20, 2))


def answered(triplets):
    spans = np.linalg.norm(POINTS[triplets[:, 1:]] - POINTS[triplets[:, :1]], axis=-1)
    return np.where((spans[:, 0] < spans[:, 1])[:, None], triplets, triplets[:, [0, 2, 1]])


def embedding_of(triplets):
    study = semblant.Study.of("simulated", "triplets", [("s", *row) for row in answered(triplets)])
    return Embedding(len(POINTS), study.judgements(), np.array(study.items))


@pytest.fixture(scope="module")
def lopsided():
    """It has heard much of the first 15 points, and little of the rest."""
    random = np.random.default_rng(0)
    asked = [balanced.trials(15, 3, 400, random) for _ in range(3)]
    return embedding_of(np.concatenate([*asked, balanced.trials(20, 3, 30, random)]))


@given(st.integers(3, 40), st.integers(2, 3), st.integers(1, 60))
def test_trials_are_all_different_and_as_many_as_can_be(count, width, wanted):
    trials = balanced.trials(count, width, wanted, np.random.default_rng(0))
    sets = {frozenset(trial) for trial in trials.tolist()}
    assert len(sets) == len(trials) == min(wanted, math.comb(count, width))
    assert {len(each) for each in sets} == {width}


def test_trials_show_each_picture_equally_often():
    assert set(np.bincount(balanced.trials(90, 3, 60, np.random.default_rng(0)).ravel())) == {2}


@given(st.integers(3, 30), st.integers(1, 70))
def test_batches_cover_the_set_as_soon_as_their_overlap_allows(size, more):
    random, batches, overlap = np.random.default_rng(0), [], max(2, round(size / 4))
    for _ in range(1 + math.ceil(more / (size - overlap))):
        batch = set(balanced.batch(size + more, size, batches, random))
        assert len(batch) == size
        assert not batches or max(len(batch & {*other}) for other in batches) >= overlap
        batches.append([*batch])
    assert len({*itertools.chain(*batches)}) == size + more


def test_an_embedding_foretells_triplets_that_it_has_not_seen():
    asked, held_out = np.split(balanced.trials(20, 3, 700, np.random.default_rng(1)), [500])
    assert np.mean(embedding_of(asked).log_odds(answered(held_out)) > 0) > 0.9


def test_adaptive_trials_are_about_what_is_least_known(lopsided):
    offered = balanced.trials(20, 3, 500, np.random.default_rng(1))
    chosen = adaptive.trials(lopsided, offered, 30, offered[:0])
    assert np.mean((offered >= 15).any(axis=1)) < 0.7
    assert (chosen >= 15).any(axis=1).all()
    following = adaptive.trials(lopsided, offered, 30, np.tile(chosen, (20, 1)))
    assert len(balanced.distinct(np.concatenate([chosen, following]))) > 50


def test_an_adaptive_batch_is_what_is_least_known_unless_that_is_pending(lopsided):
    known, unknown = [*range(8)], [*range(12, 20)]
    assert adaptive.batch(lopsided, [known, unknown], []) == unknown
    assert adaptive.batch(lopsided, [known, unknown], [unknown] * 200) == known
