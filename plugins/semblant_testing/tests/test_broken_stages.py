"""Each rule for the stages of a search, an annotator and a mapper can fail."""

import itertools
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import semblant

TICKS = itertools.count()


class Standardised(semblant.Fusion):
    far = None

    def normalise(self, distances, view):
        return distances - np.nanmean(distances, axis=1, keepdims=True)


class Similarity(semblant.Fusion):
    def fuse(self, distances, weights):
        return -sum(distances)


class Shifted(semblant.Fusion):
    def fuse(self, distances, weights):
        return 1 + sum(distances)


class InPlace(semblant.Fusion):
    def normalise(self, distances, view):
        distances -= view.zero
        return distances


class Backwards(semblant.Feedback):
    def combine(self, distances, examples):
        return -distances[0]


class Scaled(semblant.Feedback):
    def combine(self, distances, examples):
        return distances[0] / (1 + distances[0].max())


class Reversed(semblant.Reranker):
    def rerank(self, candidates):
        return candidates.distances[::-1]


class Shuffled(semblant.Reranker):
    def rerank(self, candidates):
        return np.random.default_rng().random(len(candidates.distances))


class NeedsTwo(semblant.Reranker):
    def rerank(self, candidates):
        return candidates.distances + candidates.distances[1]


class Scattering(semblant.Mapper):
    def lay_out(self, distances, seed):
        return np.random.default_rng(seed).random((len(distances), 2))


class Everything(semblant.FirstStage):
    reads_text = True

    def shortlists(self, retrieval):
        return [[(f"scene {n}.png", n) for n in range(3)] for _ in retrieval.texts]


class PreparedOnce(Everything):
    def prepare(self, snapshot):
        (snapshot.store / "index").mkdir()


class Listless(Everything):
    def shortlists(self, retrieval):
        return []


class Drifting(Everything):
    def shortlists(self, retrieval):
        return [[("scene 1.png", next(TICKS))]]


class Unquoted(Everything):
    def shortlists(self, retrieval):
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(f"SELECT '{retrieval.texts[0][0]}'")
        return super().shortlists(retrieval)


class Bright(semblant.Annotator):
    fields = {"light": "number"}  # noqa: RUF012

    def annotate(self, picture):
        return {"light": picture.pixels.grey.mean() or np.nan}


def annotator(annotate=Bright.annotate, fields=Bright.fields):
    return type("Broken", (Bright,), {"annotate": annotate, "fields": fields})


def paint(self, picture):
    picture.pixels.image.putpixel((0, 0), (1, 2, 3))
    return {}


@pytest.mark.parametrize("sound", [Everything, Bright])
def test_without_its_fault_it_passes(sound, registry):
    semblant.testing.check(sound, registry=registry)


@pytest.mark.parametrize(
    ("component", "rule"),
    [
        (Standardised, "block size"),
        (Similarity, "closest in every view"),
        (Shifted, "a copy is at 0"),
        (InPlace, "read-only input"),
        (Backwards, "near the liked examples"),
        (Scaled, "block size"),
        (Reversed, "exact copy stays first"),
        (Shuffled, "same result"),
        (NeedsTwo, "on one candidate"),
        (Scattering, "far apart stay apart"),
        (PreparedOnce, "`prepare` can be run at any time"),
        (Listless, "a shortlist for each query"),
        (Drifting, "the same hits"),
        (Unquoted, "on the words"),
        (annotator(fields={}), "it has none"),
        (annotator(fields={"width": "number"}), "a collection takes its `fields`"),
        (annotator(fields={"light": "float"}), "a collection takes its `fields`"),
        (annotator(fields={"camera": "text"}), "both give the field camera"),
        (annotator(lambda s, p: {"dark": 1}), "'dark', which it does not declare"),
        (annotator(lambda s, p: {"light": "much"}), "give a number"),
        (annotator(lambda s, p: {"light": p.pixels.grey[1, 1]}), "on an image of one pixel"),
        (annotator(lambda s, p: {"light": len(p.read())}), "with no file"),
        (annotator(paint), "left as it was"),
        (annotator(lambda s, p: {"light": next(TICKS)}), "the same result"),
    ],
)
def test_a_broken_rule_is_named(component, rule, registry):
    with pytest.raises(semblant.PluginError, match=rule):
        semblant.testing.check(component, registry=registry)
