"""Rules that fuse views with no labels, each against the best single view."""

from collections.abc import Iterator, Sequence

import numpy as np

import semblant
from benchmarks import derived
from benchmarks.common import data, indexed, table
from benchmarks.fusion import WHOLE, folder_of
from semblant_plugins.fusions.saturating import Saturating

SAMPLE = 200
NEIGHBOURS = 10
# Model-labelled: coil's objects by their kind, which colour does not tell.
KINDS = {
    "animal": (14, 17, 28, 48, 52, 74),
    "blocks": (12, 41, 51, 77, 80),
    "boat": (3, 38, 42, 78),
    "bottle": (5, 13, 24, 33, 61, 64, 92),
    "box": (1, 31, 46, 54, 67, 79, 84, 96, 98),
    "can": (7, 49, 62, 93, 99),
    "car": (6, 8, 15, 19, 23, 27, 69, 76, 91, 100),
    "cup": (10, 11, 16, 18, 43, 45, 59, 81, 89),
    "fruit": (2, 4, 63, 75, 82, 83),
}


class Geometric(Saturating):
    """The weighted geometric mean."""

    def fuse(self, distances: Sequence[np.ndarray], weights: Sequence[float]) -> np.ndarray:
        logs = [np.log(x.clip(0) + 1e-3) for x in distances]
        return np.exp(super().fuse(logs, weights)) - 1e-3


class Contrast(Saturating):
    """A view counts by how far the query's first five hits stand out from its next ones."""

    shortlist = 1000

    def merge(self, distances: np.ndarray, weights: Sequence[float]) -> np.ndarray:
        curves = np.sort(distances)[:, :200]
        return np.average(distances, axis=0, weights=weights * (self.quality(curves) + 1e-6))

    def quality(self, curves: np.ndarray) -> np.ndarray:
        lead = curves.mean(axis=1) - curves[:, :5].mean(axis=1)
        return lead / (curves[:, 20:].std(axis=1) + 1e-9)


class Area(Contrast):
    """A view counts by how soon its curve of scores falls, after Zheng et al. (2015)."""

    def quality(self, curves: np.ndarray) -> np.ndarray:
        scores = curves[:, 99:100] - curves[:, :100]
        return scores[:, 0] / (scores.mean(axis=1) + 1e-9)


class Rules:
    @semblant.hookimpl
    def register_fusions(self, fusions: semblant.Registrar) -> None:
        for rule in (Geometric, Contrast, Area):
            fusions.add(rule.__name__.lower(), rule)


FUSIONS = ("saturating", "rrf", "geometric", "contrast", "area")


def run() -> None:
    plain, reranked = [], []
    for name, collection, views, truth in sets():
        request = {"sample": SAMPLE, "rerankers": ["none", "diffusion"], **truth}
        alone = collection.evaluate(views=views, **request).rows()
        rows = [max(alone[n::2], key=lambda row: row["map"]) for n in range(2)]
        rows += collection.evaluate(views=views, fusion=FUSIONS, **request).rows()
        weights = by_overlap(collection, views, truth.get("within"))
        rows += collection.evaluate(views=views, weights=weights, **request).rows()
        for figures, own in ((plain, rows[::2]), (reranked, rows[1::2])):
            figures.append([name, *(row["map"] for row in own)])
    header = ["Set", "Best view", *FUSIONS, "overlap"]
    table("mAP with no re-ranking", header, plain)
    table("mAP after diffusion", header, reranked)


def sets() -> Iterator[tuple[str, semblant.Collection, Sequence[str], dict]]:
    folders = {name: data(name) for name in ("brodatz", "coil", "corel")}
    folders |= {"scales": derived.at_scales(), "grey": derived.in_grey()}
    kind_of = {f"obj{n:03}": kind for kind, objects in KINDS.items() for n in objects}
    for name, folder in folders.items():
        with indexed(name, folder, neural=True) as collection:
            collection.registry.add(Rules())
            truths: dict[str, dict] = {name: {}}
            if name == "coil":
                ids = [item for item in collection.ids() if folder_of(item) in kind_of]
                truths["kinds"] = {"within": ids, "labels": {i: kind_of[folder_of(i)] for i in ids}}
            for title, truth in truths.items():
                yield title, collection, WHOLE, truth
                yield f"{title}, neural", collection, (*WHOLE, *semblant.NEURAL_VIEWS), truth


def by_overlap(
    collection: semblant.Collection, views: Sequence[str], within: list[str] | None
) -> dict[str, float]:
    """Each default weight, times the 8th power of how far neighbours share their neighbours."""
    weights = {}
    for view in collection.plan(views=views).views:
        found = collection.search_each(
            within or collection.ids(),
            views=view.view,
            k=NEIGHBOURS,
            within=within,
            include_query=True,
        )
        near = {hits.query: {hit.id for hit in hits} for hits in found}
        shared = [len(own & near[other]) for item, own in near.items() for other in own - {item}]
        weights[view.view] = view.weight * (np.mean(shared) / NEIGHBOURS) ** 8
    return weights
