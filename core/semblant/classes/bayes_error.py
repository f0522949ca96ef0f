"""Equation 2 for two models, and the Bhattacharyya bound on it (section 3.1)."""

import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semblant import arrays, scope
from semblant.arrays import Arrays
from semblant.classes.pooling import pooled
from semblant.components.criterion import Queries
from semblant.errors import InputError, SpecError, blame
from semblant.images.reader import ImageLike
from semblant.labels import Labels, classes_of_items
from semblant.ranking.reading import Reading
from semblant.registry import Registry
from semblant.reports import Report, Row
from semblant.views import View, criteria_for

_DRAWS = 1 << 15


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
    reading: Reading,
    pair: tuple[ImageLike, ImageLike],
    specs: Sequence[str],
    labels: Labels | None,
    prior: float,
) -> BayesErrors:
    """Each of `pair` is an image, an item's id, or a class: its name or its folder."""
    items = reading.contents.items

    def members(side: ImageLike) -> list[int]:
        if not isinstance(side, str | os.PathLike) or os.path.isfile(side):
            return []
        named = classes_of_items(items, labels).get(os.fspath(side))
        return named or scope.in_folder(items, side)

    sides = [members(side) or reading.examples([side])[0] for side in pair]
    errors = BayesErrors()
    for scorer in reading.ranker(specs, None if specs else "ml").scorers:
        both = [
            pooled(scorer, s) if isinstance(s, list) else scorer.modeller.statistics([s])[1]
            for s in sides
        ]
        if len(found := [statistics for statistics in both if statistics]) < 2:
            raise InputError(
                f"one of the two has no model in {scorer.stored.name}; use another view"
            )
        models = scorer.view.smooth(arrays.concatenate(found), scorer.calibration)
        errors.append(_of_models(scorer.view, models, scorer.calibration, prior, reading.registry))
    return errors


def _of_models(
    view: View, models: Arrays, calibration: Arrays, prior: float, registry: Registry
) -> BayesError:
    """For a block of two models, of which the first has the probability `prior`."""
    density = view.density
    if not (density.can("log_density") and density.can("draw")):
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
    if "bhattacharyya" in criteria_for(type(density), view.family, registry):
        closed_form = view.criterion("bhattacharyya", registry)
        queries = Queries(2, density, calibration, lambda: models, draws.__getitem__)
        with blame(closed_form):
            block = closed_form.prepare(models, calibration)
            distance = closed_form.score(closed_form.encode(queries), block)[0, 1]
        bound = np.sqrt(priors.prod()) * np.exp(-distance)
    return BayesError(view.name, float(min(error, bound)), float(bound))
