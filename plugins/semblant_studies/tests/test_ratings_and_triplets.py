"""Agreement, ceilings, settling and evaluation, against literal versions. Subjects are simulated."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

import semblant
from semblant import InputError, Study

POINTS = np.random.default_rng(0).normal(size=(16, 2))
ITEMS = [f"i{n:02}" for n in range(len(POINTS))]
PAIRS = list(itertools.combinations(ITEMS, 2))
QUESTIONS = np.array([(a, b, c) for a, b, c in itertools.permutations(range(9), 3) if b < c])


def ratings(noises, seed=0):
    return pdist(POINTS) + np.c_[noises] * np.random.default_rng(seed).normal(
        size=(len(noises), 120)
    )


def rated(table):
    records = [(f"s{s}", *PAIRS[n], v) for (s, n), v in np.ndenumerate(table) if not np.isnan(v)]
    return Study.of("rated", "dissimilarities", records)


def choices(noises, seed=0):
    """For each subject and question, whether the first option is chosen."""
    first, second = (squareform(pdist(POINTS))[QUESTIONS[:, 0], QUESTIONS[:, n]] for n in (1, 2))
    noise = np.c_[noises] * np.random.default_rng(seed).normal(size=(len(noises), len(first)))
    return first + noise < second


def chosen(table, *, pooled=False):
    said = Counter(
        (
            "all" if pooled else f"s{s}",
            *np.take(ITEMS, QUESTIONS[n, [0, 1, 2] if first else [0, 2, 1]]),
        )
        for (s, n), first in np.ndenumerate(table)
    )
    return Study.of("chosen", "triplets", [(*record, count) for record, count in said.items()])


def r(x, y):
    known = ~np.isnan(x + y)
    return np.corrcoef(x[known], y[known])[0, 1]


def test_ratings_are_correlated_on_shared_pairs_whatever_their_scales():
    table = ratings([1] * 5) * np.c_[[1, 1.5, 100, 1, 1]]
    table[np.random.default_rng(1).random(table.shape) < 0.4] = np.nan
    found = semblant.agreement(rated(table))
    assert found.mean == pytest.approx(
        np.mean([r(*two) for two in itertools.combinations(table, 2)])
    )
    scores = np.ma.masked_invalid(stats.zscore(table, axis=1, nan_policy="omit"))
    others = [scores[np.arange(5) != s].mean(axis=0).filled(np.nan) for s in range(5)]
    low = np.mean([*map(r, table, others)])
    high = np.mean(
        [r(own + 0 * o, scores.mean(axis=0).data) for own, o in zip(table, others, strict=True)]
    )
    assert found.ceiling == pytest.approx((low, high))
    assert found.columns() == ["first", "second", "r"]


def test_triplets_are_compared_by_how_often_the_answer_is_the_same():
    table = choices([1] * 5)
    same = np.mean([np.mean(a == b) for a, b in itertools.combinations(table, 2)])
    others = table.sum(axis=0) - table
    low = np.where(others == 2, 0.5, (others > 2) == table).mean()
    high = np.mean((table.sum(axis=0) > 2) == table)
    for pooled in (False, True):
        found = semblant.agreement(chosen(table, pooled=pooled))
        assert (found.mean, *found.ceiling) == pytest.approx((same, low, high))
        assert (found.interval[0] < same < found.interval[1], found.p) == (True, 0.001)


@pytest.mark.parametrize(("answers", "study_of"), [(ratings, rated), (choices, chosen)])
def test_a_careless_subject_stands_out_and_chance_is_not_agreement(answers, study_of):
    careful = semblant.agreement(study_of(answers([0.3] * 6 + [1000])))
    assert (careful.outliers, careful.p) == (["s6"], 0.001)
    assert semblant.agreement(study_of(answers([1000] * 6))).p > 0.05


@pytest.mark.usefixtures("few_shuffles")
def test_raters_with_unrelated_views_of_the_items_do_not_pass_for_agreeing():
    random = np.random.default_rng(0)
    tables = ([pdist(random.normal(size=(16, 1)) ** 3) for _ in range(2)] for _ in range(12))
    assert sum(semblant.agreement(rated(np.array(table))).p < 0.1 for table in tables) <= 3


def test_a_rater_who_gives_one_rating_throughout_is_undefined():
    table = ratings([1] * 3)
    table[2] = 3
    found = semblant.agreement(rated(table))
    assert (found.summary()["undefined"], found.by_subject()[-1]["with_consensus"]) == (2, None)
    with pytest.raises(InputError, match="leave out --measure"):
        semblant.agreement(rated(table), measure="s")


def test_settling_foretells_the_agreement_with_another_study():
    first, second = (ratings([2] * 12, seed) for seed in (1, 2))
    found = semblant.settling(rated(first))
    assert [step["projected"] for step in found.steps] == [False] * 6 + [True] * 6
    assert found.reliability == pytest.approx(r(first.mean(axis=0), second.mean(axis=0)), abs=0.08)
    # Two means of n subjects have r = signal / (signal + noise / n).
    assert found.needed == pytest.approx(9 * 2**2 / pdist(POINTS).var(), rel=0.3)
    with pytest.raises(InputError, match="has one subject"):
        semblant.settling(rated(first[:1]))


def test_a_few_subjects_who_agree_on_a_few_pairs_are_not_enough():
    random = np.random.default_rng(0)
    batches = [random.permutation(len(PAIRS))[: len(PAIRS) // 5] for _ in range(30)]
    truth = pdist(POINTS)
    records = [(f"s{s}", *PAIRS[n], truth[n]) for s, own in enumerate(batches) for n in own]
    found = semblant.settling(Study.of("batches", "dissimilarities", records))
    for step in found.steps:
        assert step["r"] == pytest.approx(step["covered"], abs=0.05)
    assert found.needed in (11, 12)  # From 11 on, 0.8 ** n of the pairs is under a tenth.


@pytest.fixture
def viewed(empty):
    noise = np.random.default_rng(3).normal(size=(2, *POINTS.shape))
    for name, points in {"true": POINTS, "twin": POINTS + noise[0] / 100, "junk": noise[1]}.items():
        empty.add_vectors(name, ITEMS, points)
    return empty


def test_views_are_scored_tested_and_put_against_the_ceiling(viewed):
    table = ratings([1] * 5)
    viewed.studies.add(rated(table))
    found = viewed.evaluate_study("rated", views=["junk", "true", "twin"], criteria="euclidean")
    best, twin, junk = found.rows()
    own = squareform(viewed.distances(views="junk", criterion="euclidean").matrix, checks=False)
    assert junk["spearman"] == pytest.approx(stats.spearmanr(own, table.mean(axis=0)).statistic)
    assert junk["of_ceiling"] == pytest.approx(
        np.mean([r(own, t) for t in table]) / found.ceiling[0]
    )
    kept = ([item not in pair for pair in PAIRS] for item in ITEMS)
    error = np.sqrt(15 * np.var([r(own[k], table.mean(axis=0)[k]) for k in kept]))
    assert junk["high"] - junk["r"] == pytest.approx(stats.t.ppf(0.975, 15) * error)
    assert best["p"] is None
    *_, error_bars, bars = found.plot().axes[0].containers
    low, high = error_bars[2][0].get_segments()[0][:, 0]
    assert low < bars[0].get_width() == best["with_subjects"] < high
    assert junk["p"] < 0.01 < 0.05 < twin["p"]


def test_a_view_is_scored_by_the_majorities_of_triplets(viewed):
    table, truth = choices([1] * 4), choices([0])[0]
    viewed.studies.add(chosen(table))
    [row] = viewed.evaluate_study("chosen", views="true", criteria="euclidean").rows()
    votes = table.sum(axis=0)
    assert row["majority"] == pytest.approx(((votes > 2) == truth)[votes != 2].mean())
    assert row["low"] < row["accuracy"] == pytest.approx((table == truth).mean())
    assert row["of_ceiling"] == pytest.approx((row["accuracy"] - 0.5) / (row["ceiling_low"] - 0.5))


@pytest.mark.parametrize("name", ["subjects", "92_behavRDMs.mat"])
def test_the_public_ratings(empty, data, name):
    empty.studies.read(data / "ratings/objects" / name, "public")
    found = semblant.agreement(empty.studies.get("public")).to_json()
    figures = [found[key] for key in ("subjects", "items", "mean", "ceiling_low", "ceiling_high")]
    assert figures == pytest.approx([16, 92, 0.363, 0.572, 0.635], abs=5e-4)
