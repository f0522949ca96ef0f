"""The rules for a comparer."""

import numpy as np

from semblant import View
from semblant.testing import Trial, encoded, read_only, require, require_repeatable, rule, scene
from semblant.utils import arrays
from semblant.utils.arrays import shaped
from semblant_duplicates.comparer import Comparer, Likeness


def check(trial: Trial[Comparer]) -> None:
    comparer, reader = trial.component, trial.reader
    images = trial.pictures
    with rule("it names its view and its two thresholds", "set `view`, `certain` and `plausible`"):
        view = View.parse(comparer.view, trial.registry)
        require(comparer.certain <= comparer.plausible, "`certain` is the larger")
    fitted = [view.fit(samples) for samples in view.extract([*images.values()])]
    statistics = arrays.concatenate(fitted)
    models = read_only(view.smooth(statistics, view.calibrate(statistics)))
    with rule("every model has an outline", "give the rows, then a block of as many outlines"):
        rows, outlines = comparer.outline(models)
        require(set(rows.tolist()) == set(range(len(images))), "a row is missing or unknown")
        require(arrays.length(outlines := read_only(outlines)) == len(rows), "the counts differ")
    with rule("every outline has a point in each space", "give a list of finite arrays (n, d)"):
        spaces = {str(n): space for n, space in enumerate(comparer.embed(outlines))}
        arrays.check_numeric(spaces)
        require(spaces and all(s.shape[:-1] == (len(rows),) for s in spaces.values()), "it has not")
    with rule("an outline passes the screen with itself", "give one distance for each row"):
        distances = shaped(comparer.screen(outlines, outlines), (len(rows),), known=True)
        require((distances < comparer.plausible).all(), f"it gave {distances.max():.3g}")

    files = {name: encoded(pixels.image) for name, pixels in images.items()}
    reference = comparer.prepare(reader.read_whole(encoded(scene(20, (96, 72)))))
    for name, data in files.items():
        with rule("the same pixels are copies, and neither is better", "mend `compare`", on=name):
            first, second = (comparer.prepare(reader.read_whole(data)) for _ in range(2))
            found = comparer.compare(first, second)
            require(isinstance(found, Likeness) and not found.preference, f"it gave {found}")
        with rule("another picture is no copy", "give None for it", on=name):
            require(comparer.compare(first, reference) is None, "it gave a likeness")
        with rule("sketches are finite and of one length", "mend `sketch`", on=name):
            length = len(comparer.sketch(reference, reference))
            require(
                np.isfinite(shaped(comparer.sketch(first, reference), (length,))).all(), "it is not"
            )
        with rule("a picture lies on itself", "mend `aligned`", on=name):
            values = np.asarray(images[name].image.convert("RGB"))
            if (laid := comparer.aligned(values, values)) is not None:
                require(np.allclose(laid[..., :3], values, atol=1), "it has changed")
    require_repeatable(lambda: comparer.sketch(first, reference))
