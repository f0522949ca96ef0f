"""Finding where a picture lies within others, which are known only as small grids of mean greys.

A box is x, y, width and height, in cells of the grid that holds it. At the right box, the means
of the picture over those cells equal the grid's, to within noise.
"""

import numpy as np

from semblant import Array

_SCALES = 0.92 ** np.arange(26)
_FEWEST_CELLS = 24
_ASPECT_STEP = 0.04
_ROUNDS = 4
_NOISE = 1.0
# A change of brightness is forgiven, but not wholly.
_BRIGHTNESS = 0.05


def align(part: Array, aspect: float, grids: Array, aspects: Array) -> tuple[Array, Array]:
    """The evidence, in nats, that `part` lies in each grid, and its box there. Aspects are w / h."""
    side = grids.shape[1]
    shapes = np.log(aspect / aspects)
    classes = np.round(shapes / _ASPECT_STEP)
    boxes = np.empty((len(grids), 4))
    for value in np.unique(classes):
        chosen = classes == value
        boxes[chosen] = _roughly(part, _largest(np.median(shapes[chosen]), side), grids[chosen])
    sizes = _largest(shapes, side).T
    boxes[:, 2:] = sizes * (boxes[:, 2:] / sizes).mean(axis=1, keepdims=True)
    boxes = refined(part, boxes, grids)
    gains, cells = explained(part, boxes, grids)
    return cells * gains, boxes


def refined(part: Array, boxes: Array, grids: Array, *, stretch: bool = False) -> Array:
    """Gauss-Newton steps from boxes that are right to within a cell. Only `stretch` changes shapes."""
    for _ in range(_ROUNDS):
        expected, inside = rendered(part, boxes, grids.shape[1])
        shape = boxes[:, 2:] / boxes[:, 2:].max(axis=1, keepdims=True)
        growth = np.hstack([-shape, 2 * shape])
        ways = [*np.eye(2, 4), growth] + [growth * (1, -1, 1, -1)] * stretch
        moves = np.array(np.broadcast_arrays(*ways))
        moved = (rendered(part, boxes + move / 8, grids.shape[1])[0] for move in moves)
        columns = [*((m - expected) * 8 for m in moved), np.ones_like(expected), grids - expected]
        terms = (np.stack(columns, axis=1) * inside[:, None]).reshape(len(boxes), len(columns), -1)
        products = terms[:, :-1] @ terms.mT
        steps = np.linalg.solve(products[..., :-1] + np.eye(len(columns) - 1), products[..., -1:])
        boxes = boxes + np.einsum("nm,mnb->nb", steps[:, :-1, 0].clip(-0.7, 0.7), moves)
        boxes[:, 2:] = boxes[:, 2:].clip(0.1)
    return boxes


def explained(part: Array, boxes: Array, grids: Array) -> tuple[Array, Array]:
    """How much likelier a cell is given the part than given its neighbours, in nats; and how many."""
    expected, inside = rendered(part, boxes, grids.shape[1])
    count = inside.sum(axis=(1, 2))
    errors = (grids - expected) * inside
    offset = errors.sum(axis=(1, 2)) / np.maximum(count, 1)
    error = (errors**2).sum(axis=(1, 2)) / np.maximum(count, 1) - (1 - _BRIGHTNESS) * offset**2
    # What is left of a cell after predicting it from those above, to the left and between.
    squares = inside[:, 1:, 1:] & inside[:, :-1, :-1]
    residuals = np.diff(np.diff(expected, axis=1), axis=2) * squares
    count = squares.sum(axis=(1, 2))
    baseline = (residuals**2).sum(axis=(1, 2)) / np.maximum(count, 1)
    return np.log((baseline + _NOISE) / (error + _NOISE)) / 2, count


def rendered(part: Array, boxes: Array, side: int) -> tuple[Array, Array]:
    """The part's mean over each cell of a grid, for each box, and the cells that the box covers."""
    (across, in_x), (down, in_y) = (
        overlaps(boxes[:, axis], boxes[:, axis + 2], side, part.shape[-1]) for axis in (0, 1)
    )
    return down @ part @ across.mT, in_y[:, :, None] & in_x[:, None, :]


def overlaps(starts: Array, lengths: Array, cells: int, pixels: int) -> tuple[Array, Array]:
    """`(n, cells, pixels)`: each pixel's share in each cell. Then the cells that are nearly full."""
    edges = (np.arange(cells + 1) - starts[:, None]) * (pixels / lengths[:, None])
    before = (edges.astype(np.float32)[..., None] - np.arange(pixels, dtype=np.float32)).clip(0, 1)
    covered = np.diff(edges.clip(0, pixels))
    shares = np.diff(before, axis=1)
    shares /= np.maximum(covered, 1e-3).astype(np.float32)[..., None]
    return shares, covered > 0.9 * np.diff(edges)


def _largest(shapes: Array | float, side: int) -> Array:
    """The width and height of the largest box whose aspect in cells has the logarithm `shapes`."""
    return np.asarray(side * np.exp(np.minimum(np.multiply.outer([1, -1], shapes), 0)))


def _roughly(part: Array, largest: Array, grids: Array) -> Array:
    """The best box at whole cells, at every scale. Cross terms come from the FFT."""
    count, side, _ = grids.shape
    sizes = np.outer(_SCALES, largest)
    sizes = sizes[: max(1, (sizes.prod(axis=1) >= _FEWEST_CELLS).sum())]
    templates, inside = rendered(part, np.hstack([0 * sizes, sizes]), side)
    spectra = np.fft.rfft2(grids)
    sums = np.zeros((2, count, side + 1, side + 1))
    sums[..., 1:, 1:] = np.cumsum(np.cumsum([grids, grids**2], axis=2, dtype=float), axis=3)
    best, boxes = np.full(count, -np.inf), np.tile([0, 0, *largest], (count, 1))
    for size, template, covered in zip(sizes, templates, inside, strict=True):
        if not (cells := covered.sum()):
            continue
        height, width, mean = covered[:, 0].sum(), covered[0].sum(), template[covered].mean()
        template = (template - mean) * covered
        tall = sums[:, :, height:] - sums[:, :, :-height]
        means, squares = (tall[..., width:] - tall[..., :-width]) / cells
        cross = np.fft.irfft2(spectra * np.fft.rfft2(template).conj(), (side, side))
        variance = (template**2).sum() / cells
        errors = squares - means**2 + _BRIGHTNESS * (means - mean) ** 2
        errors -= cross[:, : side - height + 1, : side - width + 1] * (2 / cells)
        errors = errors.reshape(count, -1)
        error = np.maximum(errors.min(axis=1) + variance, 0)
        fits = np.sqrt(cells) * np.log((variance + _NOISE) / (error + _NOISE))
        y, x = np.divmod(errors.argmin(axis=1), side - width + 1)
        better = fits > best
        best[better] = fits[better]
        boxes[better] = np.column_stack([x, y, np.tile(size, (count, 1))])[better]
    return boxes
