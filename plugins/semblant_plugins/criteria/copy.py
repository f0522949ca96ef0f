"""Whether two images are one picture: resized, saved again, turned, mirrored or slightly cropped."""

import numpy as np

from semblant import Array, Arrays, Criterion, Queries
from semblant_plugins import alignment
from semblant_plugins.densities.template import reduced

# Pairs that fail any of these are not worth aligning.
_LEAST_CORRELATION = 0.4
_MOST_STRETCH = 0.25
_MOST_TINT = 5.0
_MOST_SHIFT = 0.15
_POSES_TRIED = 2
_CROP_ALLOWANCE = 5
_WHOLE = np.array([0.0, 0, 1, 1])


class TemplateCopy(Criterion):
    """The error left after the best alignment, as a share of the picture's fine detail, up to 1."""

    lowest = 0.0
    shortlist = 32
    certain = 0.02

    def encode(self, queries: Queries) -> Arrays:
        return queries.models

    def score(self, queries: Arrays, block: Arrays) -> Array:
        return np.array(
            [
                _errors(grey, chroma, aspect, block)
                for grey, chroma, aspect in zip(
                    *(queries[name] for name in ("grey", "chroma", "aspect")), strict=True
                )
            ]
        )


def _errors(grey: Array, chroma: Array, aspect: float, block: Arrays) -> Array:
    poses, errors = _poses(grey.astype(np.float32)), np.ones(len(block["grey"]))
    correlations = _unit(reduced(block["grey"], 4)) @ _unit(reduced(poses, 4)).T
    stretches = np.log(block["aspect"])[:, None] - np.log(aspect) * np.tile([1, -1], 4)
    tints = np.abs(reduced(block["chroma"], 2)[:, None] - _poses(reduced(chroma, 2))).mean(
        axis=(2, 3, 4)
    )
    correlations[(abs(stretches) > _MOST_STRETCH) | (tints > _MOST_TINT)] = -1
    rivals = np.maximum(
        np.sort(correlations)[:, [-_POSES_TRIED]], correlations.max(axis=1)[:, None] - 0.1
    )
    rows, tried = np.nonzero(correlations >= rivals.clip(_LEAST_CORRELATION))
    if len(rows):
        np.minimum.at(errors, rows, _left_over(poses[tried], block["grey"][rows]))
    return errors


def aligned(greys: Array, others: Array) -> tuple[Array, Array]:
    """The box of each template on the other's grid, and those grids.

    From coarse to fine. The finest is half the template's, so that its cells can be split.
    """
    shares = np.tile(_WHOLE, (len(greys), 1))
    for factor in (4, 2):
        grids = reduced(others, factor)
        boxes = alignment.refined(greys, shares * grids.shape[1], grids, stretch=True)
        shares = boxes / grids.shape[1]
    return boxes, grids


def shifts(shares: Array) -> Array:
    """How far each box, given as shares of its grid, has an edge from the grid's."""
    moves = shares - _WHOLE
    return np.asarray(np.abs([moves[:, :2], moves[:, :2] + moves[:, 2:]]).max(axis=(0, 2)))


def _left_over(poses: Array, greys: Array) -> Array:
    boxes, grids = aligned(poses, greys)
    shares = boxes / grids.shape[1]
    # A crop splits cells, which leaves an error even in a true copy.
    cropped = np.abs(np.log(shares[:, 2:])).max(axis=1)
    allowance = np.interp(cropped, (0.02, 0.07), (1, _CROP_ALLOWANCE))
    errors = np.exp(-2 * alignment.explained(poses, boxes, grids)[0]) / allowance
    return np.where(shifts(shares) < _MOST_SHIFT, errors, 1)


def _poses(grid: Array) -> Array:
    """The four turns of it and of its mirror image. Every second one lies on its side."""
    return np.array(
        [np.rot90(side, n, (-2, -1)) for side in (grid, grid[..., ::-1]) for n in range(4)]
    )


def _unit(grids: Array) -> Array:
    rows = grids.reshape(len(grids), -1)
    rows = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6))
