"""The rules for an extractor."""

import numpy as np

from semblant import Density, Domain, Extractor, Pixels, Samples, View
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays
from semblant_testing import components, pictures
from semblant_testing.rules import (
    ROUNDING,
    require,
    require_repeatable,
    require_same,
    require_shape,
    rule,
)
from semblant_testing.trial import Trial


def check(trial: Trial[Extractor]) -> None:
    with rule("`fetch` gives the extractor, ready to use", "return self, or a copy of it"):
        extractor = trial.component.fetch()
        require(type(extractor) is type(trial.component), f"it gave {extractor!r}")
    components.check_spec(extractor, trial.entry)
    view = View("", "", extractor, Density(), "")
    usual, images = pictures.ordinary(), trial.pictures
    alone = {name: _extracted(view, name, image) for name, image in images.items()}
    dimensions = next(iter(alone.values())).values.shape[1]
    for name, samples in alone.items():
        with rule("all samples have the same length", "return (n, d), with a fixed d", on=name):
            require_shape(samples.values, (len(samples.values), dimensions))
        with rule("samples lie in its `domain`", "clip them, or widen the domain", on=name):
            _require_within(samples.values, extractor.domain)
    # Not the tiny ones: a window that is larger than its image may be centred on padding.
    for name, image in usual.items():
        with rule("each position is an x, y in the image", "mend them, or give none", on=name):
            _require_placed(alone[name], image)
    first = next(iter(images.values()))
    require_repeatable(lambda: _named(view.extract([first])[0]))
    with rule("samples do not depend on the batch", "work on each image by itself"):
        for found, expected in zip(view.extract([*images.values()]), alone.values(), strict=True):
            require_same(_named(found), _named(expected), ROUNDING)
    if extractor.reads_text:
        _check_text(extractor, dimensions)
    if type(extractor).extract_query is not Extractor.extract_query:
        with rule("`extract_query` is called", "set query_side"):
            require(bool(extractor.query_side), "its query_side is 0")
        for name, image in images.items():
            with rule("a query's samples are like an item's", "return (n, d), finite", on=name):
                values = view.extract_query(image).values
                require_shape(values, (len(values), dimensions))
        require_repeatable(lambda: _named(view.extract_query(first)))


def _extracted(view: View, name: str, image: Pixels) -> Samples:
    before = pictures.contents(image)
    remedy = "return a row for each sample, pad a small image, and guard divisions"
    with rule("any image gives finite samples (n, d)", remedy, on=name):
        [samples] = view.extract([image])
    with rule("the image is left as it was", "other extractors share it, so copy it", on=name):
        require(pictures.contents(image) == before, "its pixels changed")
    return samples


def _named(samples: Samples) -> Arrays:
    return {name: array for name, array in vars(samples).items() if array is not None}


def _require_within(values: Array, domain: Domain | None) -> None:
    if domain is None:
        return
    require_shape(values, (len(values), domain.dimensions))
    low, high = values.min(), values.max()
    require(domain.low <= low and high < domain.high, f"they run from {low:g} to {high:g}")
    require(not domain.discrete or (values % 1 == 0).all(), "its codes are not whole numbers")


def _require_placed(samples: Samples, image: Pixels) -> None:
    if samples.positions is None:
        return
    require_shape(samples.positions, (len(samples.values), 2))
    inside = ((samples.positions >= 0) & (samples.positions <= image.size)).all(axis=1)
    require(inside.all(), f"it gave {samples.positions[np.argmin(inside)].tolist()}")


def _check_text(extractor: Extractor, dimensions: int) -> None:
    texts = ["red", "a long wall of old bricks, in the rain", "żółw 🐢"]
    with rule("each text gives one sample, like an image's", "return (n, d), finite"):
        together = extractor.extract_text(texts)
        require_shape(together, (len(texts), dimensions))
        arrays.check_numeric({"the samples": together})
    require_repeatable(lambda: extractor.extract_text(texts))
    with rule("samples do not depend on the batch", "work on each text by itself"):
        require_same(np.vstack([extractor.extract_text([t]) for t in texts]), together, ROUNDING)
