import itertools

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, rand_score

import semblant
from semblant import InputError, Study

pytestmark = pytest.mark.usefixtures("few_shuffles")


def study_of(partitions):
    return Study.of_sorts(
        {
            f"s{s}": {f"i{i}": g for i, g in enumerate(row) if g >= 0}
            for s, row in enumerate(partitions)
        }
    )


def simulated(subjects, slips, seed=0, items=40):
    random = np.random.default_rng(seed)
    noise = random.integers(4, size=(subjects, items))
    return np.where(random.random(noise.shape) < slips, noise, np.arange(items) % 4)


@pytest.mark.parametrize(("subjects", "groups"), [(6, 4), (70, 4), (6, 40)])
def test_s_and_kappa_are_the_rand_indexes_on_the_shared_items(registry, subjects, groups):
    random = np.random.default_rng(1)
    sorts = random.integers(groups, size=(subjects, 200))
    sorts[random.random(sorts.shape) < 0.3] = -1
    found = semblant.agreement(study_of(sorts), registry=registry)
    for a, b in itertools.combinations([0, 1, -2, -1], 2):
        pair = sorts[[a, b]][:, (sorts[[a, b]] >= 0).all(axis=0)]
        assert found.s[a, b] == pytest.approx(rand_score(*pair))
        assert found.kappa[a, b] == pytest.approx(adjusted_rand_score(*pair))
    np.testing.assert_allclose(found.kappa, (found.s - found.expected) / (1 - found.expected))


def test_undefined_pairs_are_left_out_and_counted(registry):
    sorts = [
        [0, 0, 1, 1, -1, -1],
        [0, 1, 0, 1, -1, -1],
        [-1, -1, -1, 0, 0, 1],
        [0, 0, -1, -1, -1, -1],
    ]
    summary = semblant.agreement(study_of(sorts), registry=registry).summary()
    # 0 and 3 put their two shared items together, so E[S] is 1; 2 shares one item at most.
    assert (summary["pairs"], summary["undefined"], summary["mean"]) == (2, 4, pytest.approx(-0.25))


def test_uniform_chance_flatters_lopsided_random_sorts(registry):
    lopsided = study_of(np.random.default_rng(0).choice(4, (8, 80), p=[0.9, 0.04, 0.03, 0.03]))
    own = semblant.agreement(lopsided, registry=registry)
    uniform = semblant.agreement(lopsided, measure="kappa(chance=uniform)", registry=registry)
    assert abs(own.mean) < 0.05 < 0.15 < uniform.mean


def test_the_interval_and_the_test_tell_agreement_from_chance(registry):
    real, chance = (
        semblant.agreement(study_of(simulated(10, s)), registry=registry) for s in (0.4, 1)
    )
    assert 0 < real.interval[0] < real.mean < real.interval[1]
    assert chance.interval[0] < 0 < chance.interval[1]
    assert real.p < 0.01 < 0.05 < chance.p


def test_a_careless_subject_stands_out(registry):
    sorts = np.vstack([simulated(9, 0.15), simulated(1, 1, seed=5)])
    found = semblant.agreement(study_of(sorts), registry=registry)
    assert found.outliers == ["s9"] == [found.by_subject()[0]["subject"]]


def test_one_subject_has_nobody_to_agree_with(registry):
    with pytest.raises(InputError, match="no two subjects"):
        semblant.agreement(study_of(simulated(1, 0)), registry=registry)


@pytest.mark.parametrize(
    ("file", "kappa"), [("kinship.csv", 0.3898), ("scatterplots/sorts.csv", 0.2975)]
)
def test_the_public_sorts(empty, data, file, kappa):
    empty.studies.read(data / "sorts" / file, "public")
    found = empty.cluster(study="public", consensus=True)
    assert found.people == pytest.approx(kappa, abs=5e-5)
    assert found.kappa > found.people


def test_a_column_is_headed_by_its_measure(registry):
    found = semblant.agreement(study_of(simulated(3, 0.3)), measure="expected-s", registry=registry)
    assert (
        [*found.tables()[0][0]]
        == found.columns()
        == ["first", "second", "s", "expected", "expected-s"]
    )
    assert found.to_json()["by_pair"][0]["kappa"] == found.rows()[0]["expected-s"]


def test_groups_that_sort_differently_are_told_from_groups_that_do_not(registry):
    sorts = simulated(13, 0.3)
    sorts[6:] = np.roll(sorts[6:].reshape(7, 10, 4).transpose(0, 2, 1), 1).reshape(7, 40)
    told = {f"s{n}": {"shown": "AB"[n // 6], "day": n % 2, "all": 1} for n in range(12)}
    study = study_of(sorts).with_attributes(told)
    real, none = (semblant.agreement(study, by=by, registry=registry) for by in ("shown", "day"))
    assert real.groups["A"] == pytest.approx(np.nanmean(real.matrix[:6, :6]))
    assert real.between == pytest.approx(real.matrix[:6, 6:12].mean())
    assert real.p_between < 0.01 < 0.2 < none.p_between
    drawn = [int(label.get_text()[1:]) for label in none.plot().axes[0].get_yticklabels()]
    assert ([n % 2 for n in drawn[:-1]], drawn[-1]) == ([0] * 6 + [1] * 6, 12)
    assert [row["p"] for row in real.rows()] == [None, None, real.p_between]
    assert "with no value: 's12'" in " ".join(real.notes())
    with pytest.raises(InputError, match="between groups"):
        semblant.agreement(study, by="all", registry=registry)


def test_the_public_conditions(empty, data):
    empty.studies.read(data / "sorts/lawson.csv", "public")
    found = semblant.agreement(empty.studies.get("public"), by="condition").to_json()
    assert found["groups"] == pytest.approx({"pictures": 0.418, "words": 0.437}, abs=5e-4)
    assert found["between"] == pytest.approx(0.421, abs=5e-4)
    assert found["p_between"] == pytest.approx(0.10, abs=0.02)
