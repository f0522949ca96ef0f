"""`index --neural` beside its peers: DINOv2 and SigLIP, each alone with a cosine."""

import numpy as np

import semblant
from benchmarks import derived, parts
from benchmarks.common import at_most, data, indexed, scratch, table, verdict
from benchmarks.fusion import folder_of, mean_precision
from benchmarks.studies import TESTS

PEERS = {"DINOv2": "dinov2/point", "SigLIP": "siglip/point"}
GOALS = {"brodatz": 0.955, "coil": 0.93, "corel": 0.95}
FOLDS = 5
LIMITS = (0.6, 0.7, 0.8)
ABSENT = ("a laptop", "a giraffe", "a violin", "a submarine", "a toothbrush", "a chess board")


def run() -> None:
    whole()
    precisions()
    words()
    with indexed("corel", data("corel"), neural=True) as corel:
        limits(corel)
    learning()
    crops()


def whole() -> None:
    sets = {name: data(name) for name in GOALS} | {"scenes": data("sorts/scenes/images")}
    rows = []
    for name, folder in (sets | {"scales": derived.at_scales(), "grey": derived.in_grey()}).items():
        with indexed(name, folder, neural=True) as collection:
            # A scene's category is in its file's name.
            labels = (
                {i: i.partition("_")[0] for i in collection.ids()} if name == "scenes" else None
            )
            ours = mean_precision(collection, (), labels=labels)
            peers = [
                mean_precision(collection, [view], labels=labels, rerank=rerank)
                for rerank in (False, True)
                for view in PEERS.values()
            ]
        rows.append([name, ours, verdict(ours, GOALS.get(name, round(peers[0], 3))), *peers])
    table(
        "mAP",
        ["Set", "`--neural`", "Goal", *PEERS, *(f"{peer}, re-ranked" for peer in PEERS)],
        rows,
    )


def precisions() -> None:
    """With no GPU, `--neural` is int8."""
    views = [view.replace("/", "(precision=float32)/") for view in PEERS.values()]
    rows = []
    for name in GOALS:
        with semblant.open(scratch() / f"{name}-float32", create=True) as collection:
            collection.index(data(name), views=[*semblant.DEFAULT_VIEWS, *views], refresh=True)
            exact = _mean_precisions(collection)
        with indexed(name, data(name), neural=True) as collection:
            rough = _mean_precisions(collection)
        cells = [f"{a:.3f}, {b:.3f}" for a, b in zip(exact, rough, strict=True)]
        rows.append([name, *cells, at_most(np.abs(np.subtract(exact, rough)).max(), 0.01)])
    table("mAP in float32, and in int8", ["Set", "`--neural`", *PEERS, "Difference"], rows)


def _mean_precisions(collection: semblant.Collection) -> list[float]:
    return [mean_precision(collection, views) for views in ((), *([v] for v in PEERS.values()))]


def words() -> None:
    with indexed("corel", data("corel"), neural=True) as corel:
        names = sorted(set(map(folder_of, corel.ids())))
        found = [
            np.mean([folder_of(hit.id) == name for hit in corel.search(text=name, k=50)])
            for name in names
        ]
    mean = float(np.mean(found))
    table("`--text` on corel, P@50", [*names, "Mean", "Goal"], [[*found, mean, verdict(mean, 0.9)]])


def limits(corel: semblant.Collection) -> None:
    """What one `--max-distance` lets through for pictures, for words, and for what corel lacks."""
    ids, names = corel.ids(), sorted(set(map(folder_of, corel.ids())))
    textures = sorted(data("brodatz").glob("*/*"))[::101]
    kinds = {
        "Pictures": [(folder_of(i), {"images": i}) for i in ids[:: len(ids) // 30]],
        "Words": [(name, {"text": name}) for name in names],
        "Absent pictures": [(None, {"images": file}) for file in textures],
        "Absent words": [(None, {"text": text}) for text in ABSENT],
    }
    rows = []
    for kind, queries in kinds.items():
        found = [(own, corel.search(**query, k=len(ids), trace=False)) for own, query in queries]
        distances = np.array([[hit.distance for hit in hits] for _, hits in found])
        is_right = np.array([[folder_of(hit.id) == own for hit in hits] for own, hits in found])
        cells = [
            f"{is_right[near].sum() / near.sum():.2f}, {near[is_right].mean():.2f}"
            if is_right.any()
            else f"{near.mean():.3f}"
            for near in (distances <= limit for limit in LIMITS)
        ]
        rows.append([kind, float(np.median(distances.min(axis=1))), *cells])
    header = ["Queries", "Best hit", *map(str, LIMITS)]
    table("Precision and recall within a limit, or the share let through", header, rows)


def learning() -> None:
    systems = {"`--neural`": (), **PEERS}
    with indexed("scenes", data("sorts/scenes/images"), neural=True) as scenes:
        for name in ("train", *TESTS):
            scenes.studies.read(data(f"sorts/scenes/{name}.csv"), name)

        def kappa(views: object) -> float:
            return float(np.mean([scenes.cluster(study=test, views=views).kappa for test in TESTS]))

        sorted_ = [
            (kappa(views), kappa(_learned(scenes, "train", views))) for views in systems.values()
        ]
    with indexed("animals", data("ratings/animals/images"), neural=True) as animals:
        animals.studies.read(data("ratings/animals/dissimilarity.csv"), "rated")
        rated = [held_out(animals, views) for views in systems.values()]
    rows = [[name, *a, *b] for name, a, b in zip(systems, sorted_, rated, strict=True)]
    rows.append(["Goal", "", verdict(sorted_[0][1], 0.6), "", verdict(rated[0][1], 0.79)])
    header = [
        "Views",
        "Scenes: kappa on the unseen tests",
        "With `metric`",
        "Animals: r among held-out images",
        "With `metric`",
    ]
    table("Learning", header, rows)


def _learned(collection: semblant.Collection, study: object, views: object) -> str:
    return collection.learn(study, "people", views=views, replace=True, validate=False).view


def held_out(animals: semblant.Collection, views: object) -> np.ndarray:
    study, found = animals.studies.get("rated"), []
    folds = np.random.default_rng(0).permutation(len(study.items)) % FOLDS
    for fold in range(FOLDS):
        learned, test = (
            _learned(animals, study.among(folds != fold), views),
            study.among(folds == fold),
        )
        found.append(
            [
                animals.evaluate_study(test, views=v, fused=True).rows()[0]["r"]
                for v in (views, learned)
            ]
        )
    return np.mean(found, axis=0)


def crops() -> None:
    rows = []
    for name, (folder, queries, goal) in parts.sets().items():
        if goal:
            truth = parts.truth_of(queries)
            with indexed(name, folder, neural=True) as collection:
                ours = parts.share_first(collection.search_each(list(truth), part=True), truth)
                peers = (collection.search_each(list(truth), views=view) for view in PEERS.values())
                rows.append(
                    [name, ours, verdict(ours, goal), *(parts.share_first(p, truth) for p in peers)]
                )
    table("Crops: the source comes first", ["Set", "`--neural`", "Goal", *PEERS], rows)
