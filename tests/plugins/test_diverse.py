import numpy as np
import pytest

import semblant

AXES = np.eye(40)


@pytest.fixture(scope="module")
def shots():
    """A burst of five, three other shots of its subject, and thirty pictures of other things."""
    subject = {f"burst-{n}": AXES[0] + AXES[1] * 0.9 + AXES[2] * 0.05 * n for n in range(5)}
    subject |= {f"shot-{n}": AXES[0] + AXES[3 + n] * (1.2 + n / 20) for n in range(3)}
    vectors = subject | {f"other-{n}": AXES[10 + n] for n in range(30)}
    with semblant.open(":memory:") as collection:
        collection.add_vectors("own", [*vectors], np.array([*vectors.values()]))
        yield collection


def test_a_burst_goes_behind_the_related_shots_and_stays_ahead_of_the_unrelated(shots):
    def ids(**options):
        return [hit.id for hit in shots.search(vector=AXES[0] + AXES[9] * 0.8, k=8, **options)]

    burst, others = [f"burst-{n}" for n in range(5)], [f"shot-{n}" for n in range(3)]
    assert ids() == burst + others
    assert ids(rerankers="diverse") == burst[:1] + others + burst[1:]


def test_it_conforms():
    semblant.testing.check("diverse")
