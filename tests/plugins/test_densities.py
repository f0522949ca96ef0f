import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

import semblant
from semblant.utils import arrays

HISTOGRAM = "histogram(bins=5, range=(-4, 8), joint={})"
LIKELIHOODS = [
    HISTOGRAM.format(True),
    HISTOGRAM.format(False),
    "gaussian",
    "gaussian(diagonal=True)",
    "mixture(2)",
]


def blobs(seed, count=600):
    random = np.random.default_rng(seed)
    return random.normal(size=(count, 2)) + 4 * (random.random((count, 1)) < 0.3)


def block(density, *sets):
    return arrays.concatenate([arrays.as_block(density.fit(samples)) for samples in sets])


def models(density, statistics):
    return density.smooth(statistics, density.calibrate(statistics))


@pytest.mark.parametrize("spec", LIKELIHOODS)
def test_ml_is_minus_the_mean_log_density(spec, registry):
    density, stored, query = registry.densities.build(spec), [blobs(0), blobs(1) + 1], blobs(2, 200)
    logs = density.log_density(models(density, block(density, *stored)), query)
    found = semblant.compare([query], stored, density=spec, registry=registry)[0]
    assert found == pytest.approx(-logs.mean(axis=1), rel=1e-4)


@pytest.mark.parametrize("spec", LIKELIHOODS)
def test_pooling_equals_fitting_all_the_samples(spec, registry):
    density, sets = registry.densities.build(spec), [blobs(0, 1500), blobs(1, 300) + 0.5]
    pooled = arrays.as_block(density.pool(block(density, *sets)))
    both = models(density, arrays.concatenate([pooled, block(density, np.vstack(sets))]))
    first, second = density.log_density(both, blobs(2))
    assert first == pytest.approx(second, abs=0.15 if "mixture" in spec else 1e-4)


@pytest.mark.parametrize("spec", LIKELIHOODS)
def test_draws_follow_the_model(spec, registry):
    density = registry.densities.build(spec)
    model = arrays.row(models(density, block(density, blobs(0))), 0)
    draws = density.draw(model, 20_000, np.random.default_rng(0))
    assert (
        semblant.compare([draws], [blobs(0)], density=spec, criterion="kl", registry=registry)
        < 0.005
    )


def test_em_reaches_scikit_learns_likelihood(registry):
    random = np.random.default_rng(0)
    samples = random.normal(0, 6, (8, 5))[random.integers(8, size=2000)] + random.normal(
        size=(2000, 5)
    )
    peer = GaussianMixture(8, covariance_type="diag", random_state=0).fit(samples).score(samples)
    spec = "mixture(components=12, shrinkage=0)"
    ours = -semblant.compare(
        [samples], [samples], density=spec, criterion="ml(2000)", registry=registry
    )
    assert ours[0, 0] > peer - 0.02


@pytest.mark.parametrize("spec", [*LIKELIHOODS, "gaussian(shrinkage=0)", "mixture(shrinkage=0)"])
def test_degenerate_samples_give_finite_distances(spec, registry):
    line = np.outer(np.arange(50.0), [1, 1]) / 10
    sets = [np.zeros((1, 2)), np.ones((9, 2)), line, blobs(0)]
    found = semblant.compare(sets, sets, density=spec, criterion="kl", registry=registry)
    assert np.isfinite(found).all()
    # A histogram has the first two sets in one cell, so that they tie.
    assert found.diagonal() == pytest.approx(found.min(axis=1))
    assert (found[3, 3] < found[3, :3]).all()


def test_a_histogram_leans_on_the_collections_colours(registry):
    stored = [np.full((10, 1), 0.5), np.full((10, 1), 1.5)]
    spec = "histogram(bins=4, range=(0, 4), smoothing=0.1)"
    asked = [np.full((1, 1), 1.5), np.full((1, 1), 3.5)]
    seen, unseen = np.exp(-semblant.compare(asked, stored, density=spec, registry=registry)[:, 0])
    assert (seen, unseen) == pytest.approx((0.1 * (0.9 * 0.5 + 0.1 / 4), 0.1 * 0.1 / 4))


def test_a_point_can_carry_the_spread(registry):
    point = registry.densities.build("point(spread=True)").fit(np.array([[0, 1], [4, 1]]))["point"]
    assert point.tolist() == [2, 1, 2, 0]
