import numpy as np
import pytest

import pictures
import semblant


@pytest.fixture
def by_class(collection):
    """The collection, with the study "pilot": four simulated subjects who sort by folder."""
    items = collection.ids()
    sorts = {f"s{n}": {item: item.split("/")[0] for item in items} for n in range(4)}
    sorts["s3"][items[0]] = "grass"
    collection.studies.add(semblant.Study.of_sorts(sorts, "pilot"))
    return collection


@pytest.fixture
def hidden(empty):
    """Vectors whose classes, which simulated subjects sort by, lie under far larger noise."""
    random = np.random.default_rng(0)
    classes = np.arange(120) % 3
    vectors = np.hstack([np.eye(3)[classes], 2 * random.normal(size=(120, 6))])
    vectors += 0.1 * random.normal(size=vectors.shape)
    items = [f"{name}/{n}" for n, name in enumerate(np.take([*pictures.CLASSES], classes))]
    empty.add_vectors("mine", items, vectors)
    for name, part in (("first", slice(60)), ("second", slice(60, None))):
        sorts = {f"s{n}": dict(zip(items[part], classes[part], strict=True)) for n in range(3)}
        empty.studies.add(semblant.Study.of_sorts(sorts, name))
    return empty
