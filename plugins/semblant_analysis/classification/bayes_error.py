"""Equation 2 for two models, and the Bhattacharyya bound on it (section 3.1)."""

import dataclasses
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semblant.components.criterion import Queries
from semblant.images.reader import ImageLike
from semblant.plugins.registry import Registry
from semblant.scoring.examples import Example
from semblant.scoring.scorer import Scorer
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage import scope
from semblant.storage.labels import Labels, classes_of_items
from semblant.utils import arrays
from semblant.utils.arrays import Arrays
from semblant.utils.errors import InputError, SpecError, blame
from semblant.utils.names import composed, existing, may_be_path
from semblant.utils.reports import Report, Row
from semblant.views.view import View
from semblant_analysis.classification.pooling import pooled

_DRAWS = 1 << 15

log = logging.getLogger("semblant.analysis")


@dataclass(frozen=True)
class BayesError:
    """How often the best classifier mistakes one sample of a model for one of the other."""

    view: str
    error: float
    """By Monte Carlo, with a standard error of at most 0.001."""
    bound: float


class BayesErrors(list[BayesError], Report):
    """One for each view."""

    def rows(self) -> list[Row]:
        return [dataclasses.asdict(found) for found in self]


def between(
    snapshot: CollectionSnapshot,
    pair: tuple[ImageLike, ImageLike],
    specs: Sequence[str],
    labels: Labels | None,
    prior: float,
) -> BayesErrors:
    """Each of `pair` is an image, an item's id, or a class: its name or its folder."""
    items = snapshot.items

    def members(side: ImageLike) -> list[int]:
        if not (isinstance(side, str | os.PathLike) and may_be_path(side)):
            return []
        if os.path.isfile(existing(side) or ""):
            return []
        name = os.fspath(side)
        found = classes.get(composed(name)) or scope.in_folder(items, side)
        if found and items.with_id(name) is not None:
            log.warning("%s is taken as a class, though an item has that id too", name)
        return found

    def image(side: ImageLike) -> Example:
        first, *rest = snapshot.examples([side])
        if rest:
            raise InputError(f"{side!s} is a folder of images that are not items; index it first")
        return first

    named = [os.fspath(side) for side in pair if isinstance(side, str | os.PathLike)]
    found = classes_of_items(snapshot, labels) if named else {}
    classes = {composed(name): numbers for name, numbers in found.items()}
    if labels is not None and classes.keys().isdisjoint(map(composed, named)):
        raise InputError("neither of the two is a class of the labels; name one, or leave them out")
    sides = [members(side) or image(side) for side in pair]
    errors = BayesErrors()
    for stored in snapshot.views(specs, _has_likelihood):
        scorer = Scorer(snapshot.workspace, snapshot, stored)
        both = [
            pooled(scorer, s) if isinstance(s, list) else scorer.view_models.statistics([s])[1]
            for s in sides
        ]
        if len(held := [statistics for statistics in both if statistics]) < 2:
            raise InputError(
                f"one of the two has no model in {scorer.stored.name}; use another view"
            )
        models = scorer.view.smooth(arrays.concatenate(held), scorer.calibration)
        errors.append(_of_models(scorer.view, models, scorer.calibration, prior, snapshot.registry))
    return errors


def _has_likelihood(view: View) -> bool:
    return view.density.can("log_density") and view.density.can("draw")


def _of_models(
    view: View, models: Arrays, calibration: Arrays, prior: float, registry: Registry
) -> BayesError:
    """For a block of two models, of which the first has the probability `prior`."""
    density = view.density
    if not _has_likelihood(view):
        raise SpecError(f"{view.name} has no likelihood, and so no Bayes error; use another view")
    if not 0 < prior < 1:
        raise InputError(f"a prior of {prior} leaves nothing to decide; give one between 0 and 1")
    priors, random = np.array([prior, 1 - prior]), np.random.default_rng(0)
    with blame(density):
        draws = [density.draw(arrays.row(models, n), _DRAWS, random) for n in range(2)]
        joint = np.array([density.log_density(models, x) for x in draws]) + np.log(priors)[:, None]
    # Indexed by the model drawn from, the model that might be blamed, and the draw.
    posterior = np.exp(joint - np.logaddexp(joint[:, :1], joint[:, 1:]))
    error = priors @ posterior.min(axis=1).mean(axis=1)
    bound = priors @ np.sqrt(posterior.prod(axis=1)).mean(axis=1)
    own = (e for e in registry.criteria if e.family == view.family and e.load().bounds_error)
    if entry := next(own, None):
        closed_form = view.criterion(entry.name, registry)
        queries = Queries(2, density, calibration, lambda: models, draws.__getitem__)
        with blame(closed_form):
            block = closed_form.prepare(models, calibration)
            distance = closed_form.score(closed_form.encode(queries), block)[0, 1]
        bound = np.sqrt(priors.prod()) * np.exp(-distance)
    return BayesError(view.name, float(min(error, bound)), float(bound))
