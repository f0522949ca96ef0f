"""Boxes whose label is probably wrong, and objects that nobody boxed.

Boxes that look alike vote on each other's labels, and regions that look alike on whether they lie in
a box. The labels' words vote too, if they mean something to the model.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax

from semblant import Array, CollectionSnapshot, InputError, Item
from semblant.utils.reports import Progress, counted
from semblant_curation.box_features import Boxes, Features, naming
from semblant_curation.report import Finding
from semblant_objects import unit

# Only so many pictures vote, and a few more for rare classes, so that time grows linearly.
_VOTERS, _VOTERS_OF_A_CLASS, _PICTURES_AT_ONCE = 1000, 10, 64
# A class with fewer boxes cannot show what it looks like, so they are not judged.
_FEWEST_BOXES = 3
# In cosines: the scale on which a vote fades, and the cost of a squared log ratio of size or shape.
_TEMPERATURE, _SIZE, _SHAPE = 0.1, 0.02, 0.05
_NEIGHBOURS = 30
# This share of the votes is spread evenly, and this share of the labels is taken to be wrong.
_SMOOTHING, _NOISE = 0.02, 0.05
# In standard deviations of words' cosines: what their own boxes need, and what makes a sighting.
_WORDS_FIT, _WORDS_SEEN = 0.5, 3
_WORDS_IN_LABELS, _WORDS_IN_UNBOXED, _UNBOXED = 0.5, 0.3, 0.7


def faults(snapshot: CollectionSnapshot, boxes: Boxes, progress: Progress) -> Iterator[Finding]:
    views = [view for view in snapshot.usable_views() if snapshot.view(view).family == "regions"]
    if not views:
        raise InputError("the collection has no regions; run `semblant index --neural`")
    scorer = snapshot.scorer(views[0])
    held = set(scorer.table.read()[0].tolist())
    items = [item for item in boxes if item.number in held]
    names = sorted({box.label for item in items for box in boxes[item]})
    classes, words = {name: n for n, name in enumerate(names)}, naming(snapshot, scorer, names)

    def features(chosen: Sequence[Item]) -> Features:
        return Features(scorer, {item: boxes[item] for item in chosen}, classes, words)

    if len(items) > 1 and names:
        voters = Voters(features(_voters(items, boxes)), names)
        for start in range(0, len(items), _PICTURES_AT_ONCE):
            batch = features(items[start : start + _PICTURES_AT_ONCE])
            yield from (doubts := [*voters.doubts(batch)])
            # An object whose box has the wrong label also lacks one with the right label.
            known = {(doubt.id, doubt.suggestion) for doubt in doubts}
            yield from (f for f in voters.unboxed(batch) if (f.id, f.suggestion) not in known)
            progress("Checking boxes", start + len(batch.items), len(items))
    if lacking := len(boxes) - len(items):
        raise InputError(f"{counted(lacking, 'picture')} had no regions; run `semblant index`")


class Voters:
    def __init__(self, known: Features, names: Sequence[str]) -> None:
        self._known, self._names = known, names
        self._rows = {place: row for row, place in enumerate(known.places)}
        self._looks = _looks(known) if known.places else ()
        self._is_judged = np.bincount(known.labels, minlength=len(names)) >= _FEWEST_BOXES
        self._mean, self._spread = known.words.mean(axis=0), known.words.std(axis=0).clip(1e-9)
        own = known.under_boxes(self._words(known))[np.arange(len(known.labels)), known.labels]
        self._words_fit = bool(own.sum() > _WORDS_FIT * len(own))

    def doubts(self, batch: Features) -> Iterator[Finding]:
        """The boxes whose label is likelier wrong than right."""
        if not batch.places or self._is_judged.sum() < 2:
            return
        (vectors, shapes), (known_vectors, known_shapes) = _looks(batch), self._looks
        likeness = vectors @ known_vectors.T - cdist(shapes, known_shapes, "sqeuclidean")
        for row, place in enumerate(batch.places):
            if place in self._rows:
                likeness[row, self._rows[place]] = -np.inf
        count = len(self._names)
        votes = softmax(likeness / _TEMPERATURE, axis=1) @ np.eye(count)[self._known.labels]
        logs = np.log(votes + _SMOOTHING / count)
        logs += self._words_fit * _WORDS_IN_LABELS * batch.under_boxes(self._words(batch))
        for (item, box), own, row in zip(batch.places, batch.labels, softmax(logs, 1), strict=True):
            if self._is_judged[own] and (1 - _NOISE) * row[own] < _NOISE * (1 - row[own]) / (
                count - 1
            ):
                label, suggestion = self._names[own], self._names[row.argmax()]
                yield Finding.of_label(item.id, label, suggestion, float(row[own]), box)

    def unboxed(self, batch: Features) -> Iterator[Finding]:
        """For each picture, the region that would most surely have a box in other pictures."""
        known = self._known
        likeness = batch.regions @ known.regions.T
        likeness[(batch.region_owners[:, None] == known.region_owners) | ~known.is_used] = -9
        count = min(_NEIGHBOURS, len(known.regions))
        nearest = np.argpartition(likeness, -count)[:, -count:]
        weights = softmax(np.take_along_axis(likeness, nearest, 1) / _TEMPERATURE, axis=1)
        scores = np.einsum("rk,rkc->rc", weights, known.covered[nearest])
        if self._words_fit:
            seen = expit(2 * (self._words(batch) - _WORDS_SEEN))
            scores += _WORDS_IN_UNBOXED * (seen - scores)
        scores *= (1 - batch.covered) ** 4 * batch.is_used[:, None]
        for rows in np.split(np.arange(len(scores)), len(batch.items)):
            row, best = np.unravel_index(scores[rows].argmax(), scores[rows].shape)
            if (score := float(scores[rows[row], best])) > _UNBOXED:
                (item, box), name = batch.bounds(int(rows[row])), self._names[best]
                why = f"looks like {name}, but has no box"
                yield Finding("unboxed", item.id, why, score, suggestion=name, box=box)

    def _words(self, features: Features) -> Array:
        return np.asarray((features.words - self._mean) / self._spread)


def _looks(features: Features) -> tuple[Array, ...]:
    """Each box's unit vector, and a point whose squared distances are the costs of size and shape."""
    logs = features.log_sides()
    shapes = np.hstack([logs * _SIZE**0.5, np.diff(logs) * _SHAPE**0.5])
    return unit(features.under_boxes(features.regions)), shapes


def _voters(items: Sequence[Item], boxes: Boxes) -> list[Item]:
    chosen: list[Item] = []
    counts: Counter[str] = Counter()
    for item in sorted(items, key=lambda item: item.digest):
        labels = {box.label for box in boxes[item]}
        if len(chosen) < _VOTERS or any(counts[label] < _VOTERS_OF_A_CLASS for label in labels):
            chosen.append(item)
            counts.update(labels)
    return chosen
