"""No report gives a figure that its data cannot bear, and each says why. Subjects are simulated."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import semblant
from semblant import Study
from semblant_studies import statistics

POINTS = np.random.default_rng(0).normal(size=(12, 2))
ITEMS = [f"i{n:02}" for n in range(len(POINTS))]
PAIRS = list(itertools.combinations(ITEMS, 2))


def rated(table):
    records = [(f"s{s}", *PAIRS[n], value) for (s, n), value in np.ndenumerate(table)]
    return Study.of("study", "dissimilarities", records)


def sorted_as(table):
    sorts = {f"s{s}": dict(zip(ITEMS, row, strict=True)) for s, row in enumerate(table)}
    return Study.of_sorts(sorts, "study")


def careful(subjects):
    return rated(pdist(POINTS) + np.random.default_rng(1).normal(0, 0.3, (subjects, len(PAIRS))))


def two_raters(r):
    """Whose correlation is exactly r."""
    first, other = np.linalg.qr(np.c_[np.ones(66), pdist(POINTS), np.arange(66) % 7]).Q.T[1:]
    return rated(5 + np.array([first, r * first + np.sqrt(1 - r**2) * other]))


def guessing(kind, subjects):
    random = np.random.default_rng(subjects)
    if kind == "sorts":
        return sorted_as(random.integers(3, size=(subjects, len(ITEMS))))
    if kind == "ratings":
        return rated(random.random((subjects, len(PAIRS))))
    asked = itertools.product(range(subjects), itertools.combinations(ITEMS[:7], 3))
    records = [(f"s{s}", item, *random.permutation(two)) for s, (item, *two) in asked]
    return Study.of("study", "triplets", records)


@pytest.fixture
def evaluated(empty):
    empty.add_vectors("true", ITEMS, POINTS)
    empty.add_vectors("junk", ITEMS, np.random.default_rng(2).normal(size=POINTS.shape))

    def evaluated(study, **options):
        empty.studies.add(replace(study, name=(name := f"study {len(empty.studies.list())}")))
        return empty.evaluate_study(name, views=["true", "junk"], criteria="euclidean", **options)

    return evaluated


@pytest.mark.parametrize(
    "study",
    [two_raters(r) for r in (0, 1e-6, 0.1, -0.5)]
    + [guessing(kind, count) for kind in ("sorts", "ratings", "triplets") for count in (2, 8)],
)
def test_nothing_is_a_share_of_chance_or_projected_from_it(evaluated, study):
    found, settled = evaluated(study), semblant.settling(study)
    assert {(row["of_ceiling"], row.get("share")) for row in found.rows()} == {(None, None)}
    assert "do not clearly agree" in found.to_json()[0]["absent"][-1] in found.notes()
    assert (settled.reliability, settled.needed) == (None, None)
    assert "do not clearly agree" in settled.to_json()["absent"][-1] == settled.notes()[-1]
    json.dumps([found.to_json(), settled.to_json()], allow_nan=False)


def test_two_raters_who_agree_have_a_ceiling_and_no_interval(evaluated):
    study = two_raters(0.8)
    best, _ = evaluated(study).rows()
    assert best["of_ceiling"] == pytest.approx(best["with_subjects"] / 0.8)
    found, settled = semblant.agreement(study), semblant.settling(study)
    assert (found.interval, found.p) == ((None, None), 0.001)
    assert "takes 5 subjects" in found.to_json()["absent"]["interval"] in found.notes()
    assert (settled.steps[0]["low"], settled.needed) == (None, 3)
    assert settled.plot().axes[0].get_ylim() == (0, 1.02)


@pytest.mark.usefixtures("few_shuffles")
def test_an_interval_takes_five_subjects_who_differ(evaluated):
    few, enough = (semblant.agreement(careful(count)) for count in (4, 5))
    assert few.interval == (None, None)
    assert enough.interval[0] < enough.mean < enough.interval[1]
    same = sorted_as([np.arange(12) % 3] * 8)
    assert "no spread" in semblant.agreement(same).absent["interval"]
    assert {step["low"] for step in semblant.settling(same).steps} == {None}
    best, other = evaluated(same).rows()
    assert (best["low"], other["p"]) == (None, 2 / 2**8)
    other = evaluated(same.select(["s0", "s1"])).rows()[1]
    assert (other["low"], other["p"], len(other["absent"])) == (None, None, 2)


def test_a_measure_with_no_level_of_chance_has_no_share_of_the_way_from_it(evaluated):
    best, _ = evaluated(sorted_as([np.arange(12) % 3] * 3), measures="s").rows()
    assert (best["share"], best["of_ceiling"]) == (best["s"], None)


def test_a_test_that_could_never_be_significant_is_not_made():
    study = careful(4).with_attributes({f"s{n}": {"side": n % 2} for n in range(4)})
    found = semblant.agreement(study, by="side")
    assert (found.p_between, "p_between" in found.absent) == (None, True)
    one_question = Study.of("one", "triplets", [(name, "a", "b", "c") for name in ("al", "bo")])
    assert semblant.agreement(one_question).p is None


def test_a_few_queries_have_no_interval_and_no_test(collection):
    found = collection.evaluate(views=["yuv/histogram", "mrsar/gaussian"], sample=4)
    row = found.rows()[1]
    assert (row["map_low"], row["map_p"], found.tables()[0][1]["interval"]) == (None, None, None)
    assert "takes 5 queries" in row["absent"][0] in found.notes()[0]
    assert "There is no p" in found.to_markdown()


def test_the_bootstrap_of_few_normal_values_is_as_wide_as_students_exact_interval():
    samples = np.random.default_rng(0).normal(size=(20, 8))
    ratios = [np.ptp(statistics.interval(x, 0)) / np.ptp(statistics.t_interval(x)) for x in samples]
    assert np.mean(ratios) == pytest.approx(1, abs=0.1)  # Plain percentiles give 0.77.


@pytest.mark.slow
def test_learning_from_guesses_is_never_said_to_have_helped(empty):
    empty.add_vectors("true", ITEMS, POINTS)
    empty.studies.add(guessing("ratings", 2))
    reports = (empty.learn("study", f"guess-{n}", views="true", seed=n) for n in range(6))
    assert {report.helped for report in reports} == {False, None}
