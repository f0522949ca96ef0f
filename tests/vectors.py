"""Made-up features, for the tests of large collections."""

import numpy as np

from semblant.storage import cache_folder

COUNT = 700
ITEMS = [f"{n % 7}/{n}" for n in range(COUNT)]
HISTOGRAM = "histogram(bins=6, joint=True, range=(0, 1))"


def samples(seed, offset=0):
    random = np.random.default_rng(seed)
    return offset + random.normal(
        random.uniform(0.2, 0.8, 3), random.uniform(0.03, 0.2, 3), (40, 3)
    )


def cached(collection):
    return {path.name for path in collection.path.glob(f"{cache_folder.FOLDER}/*")}


def prepared(collection, *arguments, **options):
    """`search_each`, once a write has made the index that it asked for."""
    for _ in range(3):  # The lists may turn out to have no answer, and the scan then asks too.
        if not (found := collection.search_each(*arguments, **options))[0].caveats:
            return found
        collection.prepare()
    raise AssertionError(found[0].caveats)


def far_out(kind):
    vectors = np.random.default_rng(0).normal(size=(COUNT, 8))
    if kind[0] == "scale":
        vectors *= kind[1]
    else:
        vectors[: kind[0]] += kind[1]
    return vectors.astype(np.float32)


def literally(vectors, queries, k=10):
    """The k lowest squared distances from each query."""
    return np.sort(np.square(queries[:, None].astype(float) - vectors).sum(axis=2))[:, :k]


FAR_OUT = [
    (1, 1e10),
    (1, 1e20),
    (1, 3e38),
    (60, 1e6),
    (350, 1e6),
    ("scale", 1e20),
    ("scale", 1e-25),
]


def filled(empty):
    """Blocks of 16 rows, so that 700 items make runs of every length."""
    empty._workspace.write(lambda contents: setattr(contents.manifest, "span", 16))
    sets = [samples(n) for n in range(COUNT)]
    empty.add_samples("gaussian", "gaussian", ITEMS, sets)
    empty.add_samples("histogram", HISTOGRAM, ITEMS[:600], sets[:600])
    return empty
