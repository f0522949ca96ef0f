"""Squire's experiments, on public sorts, with his Figures 2 and 3."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

import semblant
from benchmarks.common import (
    FIGURES,
    data,
    indexed,
    measured_apart,
    new_collection,
    seconds,
    table,
    verdict,
)
from benchmarks.derived import patches

TESTS = [f"test-{n}" for n in range(1, 6)]
SEEDS = range(5)
STRUCTURE = "structure/point"
TEXTURE = ["mrsar/gaussian", "dct/gaussian", "lbp/histogram"]
LEFT_OUT, SPLITS = 40, 20
SUM = "pair-group(linkage=sum)"


def run() -> None:
    with new_collection() as scenes:
        scenes.index(data("sorts/scenes/images"), views=[STRUCTURE, *TEXTURE])
        for name in ("train", *TESTS):
            scenes.studies.read(data(f"sorts/scenes/{name}.csv"), name)
        scenes.studies.read(data("sorts/kinship.csv"), "kinship")
        scenes.studies.read(data("sorts/scatterplots/sorts.csv"), "scatterplots")
        people = consensus(scenes)
        ladder(scenes, people)
        unseen(scenes, TEXTURE, "the texture views")
    ceilings()
    conditions()
    materials()
    size()
    figure_2().savefig(FIGURES / "studies-2.png", dpi=100)


def consensus(collection: semblant.Collection) -> float:
    rows = []
    for title, names in {
        "kinship": ["kinship"],
        "scatterplots": ["scatterplots"],
        "scenes": TESTS,
    }.items():
        people, summed, averaged = np.mean([_consensus(collection, name) for name in names], axis=0)
        beaten = "met" if min(summed, averaged) > people else "MISSED"
        rows.append([title, f"{people:.4f}", summed, averaged, f"above people, {beaten}"])
    table(
        "Mean kappa",
        ["Set", "Between people", "Consensus, sum", "Consensus, average", "Goal"],
        rows,
    )
    return float(people)


def _consensus(collection: semblant.Collection, study: str) -> tuple[float, float, float]:
    summed = collection.cluster(study=study, consensus=True, clusterer=SUM)
    return summed.people, summed.kappa, collection.cluster(study=study, consensus=True).kappa


def ladder(scenes: semblant.Collection, people: float) -> None:
    """Each system on the images that it was trained on, and trained on others."""

    def kappa(study: str, views: str = STRUCTURE, **options: object) -> float:
        return scenes.cluster(study=study, views=views, **options).kappa

    def learned(learner: str, study: str, seed: int) -> str:
        options = {"learner": learner, "seed": seed, "replace": True, "validate": False}
        found = scenes.learn(study, "learned", views=STRUCTURE, **options)
        if (learner, study, seed) == ("dln", TESTS[0], 0):
            found.plot(FIGURES / "studies-3.png")
        return found.view

    factors = [kappa(test, clusterer="factor-analysis", seed=s) for test in TESTS for s in SEEDS]
    rungs = {"factor analysis": (factors, factors)}
    for learner in ("mlp", "dln", "metric"):
        trained = [kappa(test, learned(learner, test, seed)) for test in TESTS for seed in SEEDS]
        views = (learned(learner, "train", seed) for seed in SEEDS)
        rungs[f"`{learner}`"] = trained, [kappa(test, view) for view in views for test in TESTS]
    rungs["consensus"] = [scenes.cluster(study=test, consensus=True).kappa for test in TESTS], []
    goals = {
        "`mlp`": f"above {verdict(np.mean(rungs['`mlp`'][0]), round(np.mean(factors), 3))}",
        "`dln`": f"a share of {verdict(np.mean(rungs['`dln`'][0]) / people, 0.98)}",
    }
    table(
        "The paper's ladder on the scene tests: mean kappa and its standard deviation",
        ["System", "Training images", "Share of people's", "Unseen images", "Goal"],
        [
            [name, _spread(on), f"{np.mean(on) / people:.0%}", _spread(off), goals.get(name, "")]
            for name, (on, off) in rungs.items()
        ],
    )


def unseen(scenes: semblant.Collection, views: list[str], title: str) -> None:
    scenes.learn("train", "people", views=views, replace=True, validate=False)
    before, after = (
        np.mean([scenes.cluster(study=test, views=v).kappa for test in TESTS])
        for v in (views, "people")
    )
    table(
        f"`metric` on {title}, trained on train.csv: kappa on the unseen tests",
        ["Unlearned", "Learned", "Gain", "Goal"],
        [[before, after, after - before, verdict(after - before, 0.05)]],
    )


def ceilings() -> None:
    rows = []
    with new_collection() as collection:
        for name in ("ratings/objects/subjects", "ratings/objects/92_behavRDMs.mat"):
            collection.studies.read(data(name), name)
            study = collection.studies.get(name)
            found, settled = semblant.agreement(study), semblant.settling(study)
            rows.append([f"`{name}`", found.mean, *found.ceiling, settled.reliability])
    rows.append(["Reference", 0.363, 0.572, 0.635, ""])
    header = [
        "Read from",
        "Mean r",
        "Ceiling, low",
        "Ceiling, high",
        "Reliability of the consensus",
    ]
    table("Ratings of 92 objects by 16 subjects", header, rows)


def conditions() -> None:
    with new_collection() as collection:
        collection.studies.read(data("sorts/lawson.csv"), "lawson")
        found = semblant.agreement(collection.studies.get("lawson"), by="condition")
    table(
        "Mean kappa by condition, on lawson.csv",
        ["", *found.groups, "between", "p"],
        [
            ["Measured", *found.groups.values(), found.between, found.p_between],
            ["Reference", 0.418, 0.437, 0.421, "near 0.10"],
        ],
    )


def materials() -> None:
    with indexed("materials", data("triplets/materials/images"), neural=True) as collection:
        for name in ("train", "test"):
            collection.studies.read(data(f"triplets/materials/{name}.csv"), name)
        train, test = map(collection.studies.get, ("train", "test"))

        def before_and_after(taught: semblant.Study, tested: semblant.Study) -> list[float]:
            collection.learn(taught, "people", replace=True, validate=False)
            found = (collection.evaluate_study(tested, views=v, fused=True) for v in ((), "people"))
            return [evaluation.rows()[0]["majority"] for evaluation in found]

        # Some 170 test triplets lie among 40 materials, so one split says little.
        orders = (np.random.default_rng(seed).permutation(train.items) for seed in range(SPLITS))
        splits = [
            before_and_after(train.about_only(o[LEFT_OUT:]), test.about_only(o[:LEFT_OUT]))
            for o in orders
        ]
        whole, (before, after) = before_and_after(train, test), np.transpose(splits).tolist()
    table(
        "`metric` on `--neural`, trained on the materials' train.csv: test majorities obeyed",
        ["Test triplets", "Unlearned", "Learned", "Goal"],
        [
            ["All", *whole, verdict(whole[1], 0.875)],
            [
                f"Among {LEFT_OUT} materials left out of training, {SPLITS} splits",
                *map(_spread, (before, after)),
                f"above {verdict(np.mean(after), 0.821)}",
            ],
        ],
    )


def size() -> None:
    found = {"Agreement, 1,000 simulated subjects × 1,000 items": measured_apart(_large_agreement)}
    with new_collection() as collection:
        listed = list(patches(12_000, 48))
        for batch in (listed[:5000], listed[5000:]):
            collection.add(batch, jobs=None)
            title = f"`cluster`, {len(collection):,} patches, default views"
            found[title] = measured_apart(_large_clustering, collection.path)
    rows = [[title, f"{time:.0f} s", f"{peak:.0f} MB"] for title, (time, peak) in found.items()]
    table("Size, one core", ["Work", "Time", "Peak memory"], rows)
    sorts = _large_sorts()
    each = seconds(lambda: [adjusted_rand_score(sorts[0], other) for other in sorts]) / len(sorts)
    peer, (ours, _) = each * math.comb(len(sorts), 2), next(iter(found.values()))
    table(
        "All of that agreement, beside scikit-learn's kappas alone (projected from 1,000 pairs)",
        ["Semblant", "`adjusted_rand_score`", "Ratio"],
        [[f"{ours:.1f} s", f"{peer:.0f} s", ours / peer]],
    )


def _large_sorts() -> np.ndarray:
    random = np.random.default_rng(0)
    truth, slips = random.integers(8, size=1000), random.integers(8, size=(1000, 1000))
    return np.where(random.random(slips.shape) < 0.3, slips, truth)


def _large_agreement() -> float:
    with new_collection() as collection:
        file = collection.path / "sorts.csv"
        lines = (f"s{s},i{i},g{g}\n" for (s, i), g in np.ndenumerate(_large_sorts()))
        file.write_text("subject,item,group\n" + "".join(lines))
        collection.studies.read(file, "large")
        return seconds(lambda: semblant.agreement(collection.studies.get("large")).tables())


def _large_clustering(store: Path) -> float:
    with semblant.open(store) as collection:
        return seconds(lambda: collection.cluster(20))


def figure_2() -> Figure:
    """Inputs from a unit square, whose distances are halved within a circle at its centre."""
    points = np.random.default_rng(0).uniform(-0.5, 0.5, size=(600, 2))
    pairs = np.transpose(np.triu_indices(len(points), 1))
    inside = np.linalg.norm(points, axis=1) < 8**-0.5
    targets = pdist(points) * np.where(inside[pairs].all(axis=1), 0.5, 1)
    spec = "dln(grid=(16, 16), outputs=2, steps=100000, sigma=(8, 0.3), epsilon=(0.1, 0.003))"
    learner = semblant.Registry().learners.build(spec)
    state = learner.fit(points, semblant.Judgements(pairs, targets, np.ones(len(pairs))), 0)
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    for axes, (title, grid) in zip(figure.subplots(1, 2), learner.maps(state).items(), strict=True):
        x, y = np.moveaxis(grid, -1, 0)
        axes.plot(x, y, x.T, y.T, color="C0", linewidth=0.8, marker="o", markersize=2)
        axes.set(title=title, aspect="equal")
    return figure


def _spread(values: list[float]) -> str:
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1):.3f}" if values else ""
