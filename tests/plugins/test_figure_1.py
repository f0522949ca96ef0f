"""The relations between the criteria in Figure 1 of Vasconcelos and Lippman."""

import functools

import numpy as np
import pytest
from hypothesis import given, strategies

import semblant

seeds = strategies.integers(0, 2**32 - 1)
dimensions = strategies.integers(1, 5)
HISTOGRAM = "histogram(bins=6, smoothing=0.01, joint=True, range=(-4, 4))"
GAUSSIAN = "gaussian(shrinkage=0)"
compare = functools.partial(semblant.compare, registry=semblant.Registry())


def normal_sets(seed, d, count=6):
    random = np.random.default_rng(seed)
    rotations = [np.linalg.qr(random.normal(size=(d, d)))[0] for _ in range(count)]
    return [
        random.normal(0, random.uniform(0.5, 2, d), (200, d)) @ rotation + random.normal(size=d)
        for rotation in rotations
    ]


def covariance(samples):
    return np.atleast_2d(np.cov(samples.T, bias=True))


@pytest.mark.parametrize("density", [HISTOGRAM, GAUSSIAN, "mixture(2)"])
@given(seeds)
def test_equal_priors_turn_bayes_into_ml(density, seed):
    sets = normal_sets(seed, 2)
    bayes, ml = (compare(sets[:1], sets, density=density, criterion=c) for c in ("bayes", "ml"))
    assert bayes == pytest.approx(ml)


@pytest.mark.parametrize("density", [HISTOGRAM, "gaussian"])
@given(seeds)
def test_ml_is_kl_of_the_unsmoothed_query_plus_a_constant(density, seed):
    query, *stored = normal_sets(seed, 2)
    ml, kl = (
        compare([query], stored, density=density, criterion=c)[0]
        for c in ("ml", "kl(smoothed=False)")
    )
    assert np.ptp(ml - kl) < 1e-9 < np.ptp(ml)
    assert ml.argsort().tolist() == kl.argsort().tolist()


@given(seeds)
def test_kl_is_at_most_chi2(seed):
    sets = normal_sets(seed, 2)
    kl, chi2 = (compare(sets, sets, density=HISTOGRAM, criterion=c) for c in ("kl", "chi2"))
    assert (kl <= chi2 + 1e-6).all()


@given(seeds)
def test_kl_is_half_of_chi2_for_near_densities(seed):
    near = list(np.random.default_rng(seed).uniform(-4, 4, (2, 20_000, 2)))
    kl, chi2 = (compare(near[:1], near[1:], density=HISTOGRAM, criterion=c) for c in ("kl", "chi2"))
    assert kl / chi2 == pytest.approx(0.5, abs=0.03)


@given(seeds, dimensions)
def test_gaussian_ml_is_log_det_plus_quadratic(seed, d):
    query, *stored = normal_sets(seed, d)
    ml, quadratic = (
        compare([query], stored, density=GAUSSIAN, criterion=c)[0] for c in ("ml", "quadratic")
    )
    log_dets = np.log([np.linalg.det(covariance(x)) for x in stored])
    assert ml == pytest.approx((log_dets + quadratic + d * np.log(2 * np.pi)) / 2, abs=1e-3)


@given(seeds, dimensions)
def test_quadratic_is_a_trace_plus_mahalanobis(seed, d):
    query, *stored = normal_sets(seed, d)
    quadratic, mahalanobis = (
        compare([query], stored, density=GAUSSIAN, criterion=c)[0]
        for c in ("quadratic", "mahalanobis")
    )
    traces = [np.trace(np.linalg.solve(covariance(x), covariance(query))) for x in stored]
    assert quadratic == pytest.approx(traces + mahalanobis, rel=1e-3)


@given(seeds, dimensions)
def test_identity_covariance_turns_mahalanobis_into_euclidean(seed, d):
    white = [
        (x - x.mean(axis=0)) @ np.linalg.inv(np.linalg.cholesky(covariance(x))).T + x.mean(axis=0)
        for x in normal_sets(seed, d)
    ]
    mahalanobis, euclidean = (
        compare(white, white, density=GAUSSIAN, criterion=c) for c in ("mahalanobis", "euclidean")
    )
    assert mahalanobis == pytest.approx(euclidean, rel=1e-4, abs=1e-9)
