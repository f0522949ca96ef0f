"""The rules for a fusion."""

import numpy as np

from semblant import FusedView, Fusion, WeightedFusion
from semblant.utils.arrays import Array, shaped
from semblant_testing.rules import (
    ROUNDING,
    read_only,
    require,
    require_blockwise,
    require_repeatable,
    require_same,
    rule,
)
from semblant_testing.trial import Trial

_QUERIES, _ITEMS = 2, 40
_WEIGHTS = (1.0, 0.5, 2.0)


def check(trial: Trial[Fusion]) -> None:
    fuser, random = WeightedFusion(trial.component, _WEIGHTS), np.random.default_rng(0)
    views = 3 + 4 * random.random((len(_WEIGHTS), _QUERIES, _ITEMS))
    views[..., 0], views[..., 1] = 3, 8  # A copy, and an item that is last in every view.

    def fused(distances: Array) -> Array:
        column = np.ones((distances.shape[1], 1))
        scales = (FusedView(n > 0, column < 0, 3 * column, lambda: 2 * column) for n in range(3))
        normalised = read_only(list(map(fuser.normalise, read_only(distances), scales)))
        if fuser.fusion.shortlist is None:
            return shaped(fuser.fuse(list(normalised)), distances.shape[1:], known=True)
        return np.array([fuser.merge(own) for own in np.swapaxes(normalised, 0, 1)])

    with rule("it gives a distance for each item", "keep the shape, and guard divisions"):
        found = fused(views)
    require_repeatable(lambda: fused(views))
    with rule("what is closest in every view is closest", "make lower mean closer"):
        require((found[:, 0] <= found.min(axis=1)).all(), "another item came first")
        require((found[:, 0] < found[:, 1]).all(), "it tied with the farthest")
    if fuser.fusion.far is not None:
        with rule("a copy is at 0", "scale it so, or make `far` None"):
            require_same(1 + found[:, 0], np.ones(_QUERIES), ROUNDING)
    with rule("the order of the items means nothing", "treat them all alike"):
        require_same(fused(views[..., ::-1])[:, ::-1], found, ROUNDING)
    with rule("a view may lack an item", "let NaN through `normalise` and `fuse`"):
        gapped = views.copy()
        gapped[0, :, 5] = np.nan
        require(np.isfinite(fused(gapped)).all(), "that item was lost")
    if fuser.fusion.shortlist is None:
        remedy = "work element by element, or write `merge` and give a `shortlist`"
        require_blockwise(lambda items: fused(views[:, :1, items])[0], found[0], remedy)
