"""The rules for a criterion."""

import numpy as np

from semblant import Criterion, LinearCriterion
from semblant.utils.arrays import Array, Sparse
from semblant.utils.errors import InputError
from semblant_testing.components import criterion_for, family_of
from semblant_testing.modelling import Modelled, view_with
from semblant_testing.rules import (
    ROUNDING,
    require,
    require_blockwise,
    require_repeatable,
    require_same,
    require_shape,
    rule,
)
from semblant_testing.trial import Trial

_FEW = slice(2)


def check(trial: Trial[Criterion]) -> None:
    criterion, registry = trial.component, trial.registry
    for spec in _densities(trial):
        view = view_with(registry.densities.build(spec), family_of(spec, registry), trial)
        modelled = Modelled.of(view)
        distances = _check_scores(criterion, modelled, spec)
        _check_direction(distances[modelled.ordinary, modelled.ordinary], spec)
        with rule("no distance is below `lowest`", "lower that, or set it to -np.inf", on=spec):
            unclipped = _sums(criterion, modelled) if _is_linear(criterion) else distances
            slack = ROUNDING * np.median(np.abs(unclipped))
            require(unclipped.min() >= criterion.lowest - slack, f"it gave {unclipped.min():g}")
        if type(criterion).locate is not Criterion.locate:
            _check_boxes(criterion, modelled, spec)


def _densities(trial: Trial[Criterion]) -> list[str]:
    if trial.density:
        return [trial.density]
    entry, registry = trial.entry, trial.registry
    names = registry.densities.names() if entry in registry.criteria else []
    if not (
        names := [name for name in names if criterion_for(entry.name, name, registry) is entry]
    ):
        raise InputError(
            f"{type(trial.component).__qualname__} is registered for no density; "
            'name one, as in density="point"'
        )
    return names


def _check_scores(criterion: Criterion, modelled: Modelled, on: str) -> Array:
    count = len(modelled.samples)
    with rule("any models give distances (q, n), none NaN", "guard divisions and logs", on=on):
        encoded, block = criterion.encode(modelled.queries()), modelled.prepared(criterion)
        distances = np.array(criterion.score(encoded, block), dtype=float)
        require_shape(distances, (count, count))
        require(distances.min() > -np.inf, "it gave NaN or minus infinity")
    require_repeatable(lambda: modelled.distances(criterion, _FEW))
    with rule("encoded queries serve many blocks", "change nothing in `score`", on=on):
        require_same(criterion.score(encoded, block), distances)
    for compute, expected in (
        (lambda rows: modelled.distances(criterion, _FEW, rows).T, distances[_FEW].T),
        (lambda rows: modelled.distances(criterion, rows, _FEW), distances[:, _FEW]),
    ):
        require_blockwise(compute, expected, "score each pair by itself", on=on)
    with rule("`among` agrees with `score`", "mend it, or return None", on=on):
        if (among := criterion.among(block)) is not None:
            require_same(np.maximum(among, criterion.lowest), distances, ROUNDING)
    return distances


def _check_direction(distances: Array, on: str) -> None:
    own = np.median(distances.diagonal())
    others = np.median(distances[~np.eye(len(distances), dtype=bool)])
    found = f"a picture is at {own:g} from itself and {others:g} from others"
    with rule("lower is closer", "negate a similarity", on=on):
        require(own < others, found)


def _is_linear(criterion: Criterion) -> bool:
    return type(criterion).score is LinearCriterion.score


def _sums(criterion: Criterion, modelled: Modelled) -> Array:
    """A linear criterion's distances before `score` raises them to `lowest`, which hides a fault."""
    queries, block = criterion.encode(modelled.queries()), dict(modelled.prepared(criterion))
    sums = np.reshape(queries.get("constant", 0), (-1, 1)) + block.pop("constant", 0)
    for name, terms in block.items():
        sums = sums + queries[name] @ (terms.dense() if isinstance(terms, Sparse) else terms).T
    return np.asarray(sums)


def _check_boxes(criterion: Criterion, modelled: Modelled, on: str) -> None:
    count = len(modelled.samples)
    with rule("`locate` gives boxes (q, n, 4)", "give x, y, width and height from 0 to 1", on=on):
        encoded = criterion.encode(modelled.queries(_FEW))
        boxes = criterion.locate(encoded, modelled.prepared(criterion))
        require_shape(boxes, (_FEW.stop, count, 4))
        centres = boxes[..., :2] + boxes[..., 2:] / 2
        require(((centres >= 0) & (centres <= 1)).all(), "one is centred outside its picture")
