"""The rules for a feedback rule."""

import numpy as np

from semblant import Examples, Feedback
from semblant.utils.arrays import Array, shaped
from semblant_testing.rules import (
    read_only,
    require,
    require_blockwise,
    require_repeatable,
    rule,
)
from semblant_testing.trial import Trial

_ITEMS = 40
_QUERIES = {"two liked examples": (2, 0), "one of each": (1, 1), "three of each": (3, 3)}


def check(trial: Trial[Feedback]) -> None:
    for name, (liked, unliked) in _QUERIES.items():
        _check(trial.component, np.arange(liked + unliked) < liked, name)


def _check(feedback: Feedback, is_liked: Array, name: str) -> None:
    between = read_only(0.9 * (1 - np.eye(len(is_liked))))
    examples = Examples(read_only(is_liked), np.zeros_like(is_liked), 1.1, lambda: between)
    distances = np.random.default_rng(0).random((len(is_liked), _ITEMS))
    distances[:, 0], distances[:, 1] = np.where(is_liked, 0.2, 1), np.where(is_liked, 1, 0.2)
    distances[:, 2] = 0

    def combined(items: slice = slice(None)) -> Array:
        own = read_only(distances[:, items])
        return shaped(feedback.combine(own, examples), own.shape[1:], known=True)

    with rule("it gives a distance for each item", "return (n,), and guard divisions", on=name):
        found = combined()
    require_repeatable(combined)
    with rule("an item near the liked examples comes first", "make lower mean closer", on=name):
        require(found[0] < found[1], f"it gave {found[0]:.3g} to that, {found[1]:.3g} to another")
    require_blockwise(combined, found, "treat each column alone", on=name)
