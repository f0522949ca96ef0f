"""Each criterion against a slow, literal form of its equation."""

import numpy as np
import pytest
from scipy import integrate, special, stats
from scipy.spatial import distance

import semblant

BINS, SMOOTHING, SHRINKAGE = 4, 0.05, 0.25


def sample_sets(seed, count, dimensions=2, offset=0.0):
    random = np.random.default_rng(seed)
    return [
        random.normal(size=(300, dimensions))
        @ (np.eye(dimensions) + random.normal(0, 0.3, (dimensions,) * 2))
        + random.normal(size=dimensions)
        + offset
        for _ in range(count)
    ]


def literal(equation, queries, stored):
    return np.array([[equation(query, model) for model in stored] for query in queries])


def shares(samples, joint):
    """A row for each histogram."""
    samples = samples.clip(-2.999, 2.999)
    if joint:
        return np.histogramdd(samples, BINS, [(-3, 3)] * 2)[0].reshape(1, -1) / len(samples)
    return np.array([np.histogram(x, BINS, (-3, 3))[0] for x in samples.T]) / len(samples)


def smoothed(histograms):
    return (1 - SMOOTHING) * histograms + SMOOTHING / histograms.shape[1]


def kl(q, p):
    return special.rel_entr(q, p).sum()


HISTOGRAM_EQUATIONS = {
    "ml": lambda q, p: -(q * np.log(smoothed(p))).sum(),
    "kl": lambda q, p: kl(smoothed(q), smoothed(p)),
    "kl(smoothed=False)": lambda q, p: kl(q, smoothed(p)),
    "kl(symmetric=True)": lambda q, p: kl(smoothed(q), smoothed(p)) + kl(smoothed(p), smoothed(q)),
    "chi2": lambda q, p: ((smoothed(q) - smoothed(p)) ** 2 / smoothed(p)).sum(),
    "bhattacharyya": lambda q, p: -np.log(np.sqrt(smoothed(q) * smoothed(p)).sum(axis=1).prod()),
    "euclidean": lambda q, p: distance.sqeuclidean(q.ravel(), p.ravel()),
    "intersection": lambda q, p: 1 - np.minimum(q, p).sum() / q.sum(),
}


@pytest.mark.parametrize("queries", [2, 9], ids=["few", "many"])
@pytest.mark.parametrize("joint", [True, False])
@pytest.mark.parametrize("criterion", HISTOGRAM_EQUATIONS)
def test_histograms(criterion, joint, queries, registry):
    asked, stored = sample_sets(0, queries), sample_sets(1, 4)
    density = f"histogram({BINS}, {SMOOTHING}, uniform, {joint}, (-3, 3))"
    found = semblant.compare(asked, stored, density=density, criterion=criterion, registry=registry)
    histograms = ([shares(x, joint) for x in sets] for sets in (asked, stored))
    assert found == pytest.approx(literal(HISTOGRAM_EQUATIONS[criterion], *histograms), rel=1e-5)


class Normal:
    def __init__(self, samples, collection, diagonal):
        def covariance(x):
            return np.diag(x.var(axis=0)) if diagonal else np.cov(x.T, bias=True)

        self.samples, self.mean = samples, samples.mean(axis=0)
        self.pooled = np.mean([covariance(x) for x in collection], axis=0)
        self.covariance = (1 - SHRINKAGE) * covariance(samples) + SHRINKAGE * self.pooled
        self.density = stats.multivariate_normal(self.mean, self.covariance)

    def squared(self, x, covariance=None):
        precision = np.linalg.inv(self.covariance if covariance is None else covariance)
        return distance.mahalanobis(x, self.mean, precision) ** 2


def integral(function, q, p):
    axes = [np.linspace(centre - 14, centre + 14, 200) for centre in q.mean]
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    values = function(q.density.logpdf(grid), p.density.logpdf(grid))
    return integrate.trapezoid(integrate.trapezoid(values, axes[1]), axes[0])


def normal_kl(q, p):
    return integral(lambda log_q, log_p: np.exp(log_q) * (log_q - log_p), q, p)


GAUSSIAN_EQUATIONS = {
    "ml": lambda q, p: -p.density.logpdf(q.samples).mean(),
    "kl": normal_kl,
    "kl(symmetric=True)": lambda q, p: normal_kl(q, p) + normal_kl(p, q),
    "bhattacharyya": lambda q, p: -np.log(integral(lambda a, b: np.exp((a + b) / 2), q, p)),
    "quadratic": lambda q, p: np.mean([p.squared(x) for x in q.samples]),
    "mahalanobis": lambda q, p: p.squared(q.mean),
    "mahalanobis(pooled=True)": lambda q, p: p.squared(q.mean, p.pooled),
    "euclidean": lambda q, p: distance.sqeuclidean(q.mean, p.mean),
}


@pytest.mark.parametrize("offset", [0, 1000], ids=["centred", "far from the origin"])
@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("criterion", GAUSSIAN_EQUATIONS)
def test_gaussians(criterion, diagonal, offset, registry):
    asked, stored = sample_sets(2, 2, offset=offset), sample_sets(3, 3, offset=offset)
    density = f"gaussian(shrinkage={SHRINKAGE}, diagonal={diagonal})"
    found = semblant.compare(asked, stored, density=density, criterion=criterion, registry=registry)
    normals = ([Normal(x, stored, diagonal) for x in sets] for sets in (asked, stored))
    assert found == pytest.approx(
        literal(GAUSSIAN_EQUATIONS[criterion], *normals), rel=1e-3, abs=1e-4
    )


@pytest.mark.parametrize(
    ("criterion", "equation"), [("euclidean", "sqeuclidean"), ("cosine", "cosine")]
)
def test_points(criterion, equation, registry):
    asked, stored = sample_sets(4, 2, 5), sample_sets(5, 3, 5)
    found = semblant.compare(asked, stored, density="point", criterion=criterion, registry=registry)
    means = (np.mean(sets, axis=1) for sets in (asked, stored))
    assert found == pytest.approx(distance.cdist(*means, equation), rel=1e-5)


def test_a_zero_vector_has_cosine_distance_one(registry):
    sets = [np.zeros((1, 2)), np.ones((1, 2))]
    found = semblant.compare(sets[:1], sets, density="point", criterion="cosine", registry=registry)
    assert found.tolist() == [[1, 1]]


def mixtures(spec, asked, stored, registry):
    """Each set's mixture, as a list of weights and SciPy densities."""
    density = registry.densities.build(spec)

    def block(sets):
        fitted = [density.fit(x) for x in sets]
        return {name: np.array([model[name] for model in fitted]) for name in fitted[0]}

    calibration = density.calibrate(block(stored))
    for sets in (asked, stored):
        models = density.smooth(block(sets), calibration)
        yield [
            [(w, stats.multivariate_normal(m, np.diag(v))) for w, m, v in zip(*model, strict=True)]
            for model in zip(models["weights"], models["means"], models["variances"], strict=True)
        ]


def log_mixture(mixture, x):
    return np.log(sum(weight * component.pdf(x) for weight, component in mixture))


def test_mixture_ml(registry):
    asked, stored = sample_sets(6, 2), sample_sets(7, 3)
    _, models = mixtures("mixture(3)", asked, stored, registry)
    found = semblant.compare(
        asked, stored, density="mixture(3)", criterion="ml(limit=300)", registry=registry
    )
    assert found == pytest.approx(literal(lambda x, p: -log_mixture(p, x).mean(), asked, models))


def variational_kl(q, p):
    def component_kl(a, b):
        ratio, gap = np.diag(a.cov) / np.diag(b.cov), (a.mean - b.mean) ** 2 / np.diag(b.cov)
        return (ratio + gap - 1 - np.log(ratio)).sum() / 2

    def nearness(a, mixture):
        return sum(weight * np.exp(-component_kl(a, b)) for weight, b in mixture)

    return sum(weight * np.log(nearness(a, q) / nearness(a, p)) for weight, a in q)


@pytest.mark.parametrize("symmetric", [False, True])
def test_mixture_kl(symmetric, registry):
    asked, stored = sample_sets(8, 2), sample_sets(9, 3)
    found = semblant.compare(
        asked, stored, density="mixture(3)", criterion=f"kl({symmetric})", registry=registry
    )
    expected = literal(
        lambda q, p: variational_kl(q, p) + symmetric * variational_kl(p, q),
        *mixtures("mixture(3)", asked, stored, registry),
    )
    assert found == pytest.approx(expected)


def test_mixture_kl_is_close_to_monte_carlo_for_separate_components(registry):
    random = np.random.default_rng(0)

    def two_blobs(shift, first):
        return random.normal(size=(2000, 2)) + shift + 20 * (np.arange(2000) >= first)[:, None]

    asked, stored = [two_blobs(0, 1000)], [two_blobs(1, 400)]
    spec = "mixture(2, shrinkage=0)"
    [q], [p] = mixtures(spec, asked, stored, registry)
    expected = (log_mixture(q, asked[0]) - log_mixture(p, asked[0])).mean()
    found = semblant.compare(asked, stored, density=spec, criterion="kl", registry=registry)
    assert found[0, 0] == pytest.approx(expected, rel=0.03)
