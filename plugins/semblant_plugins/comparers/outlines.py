"""Likely copies, from stored templates alone. An outline is a template, or what its borders hold."""

import numpy as np

from semblant import Array, Arrays
from semblant_plugins import alignment
from semblant_plugins.comparers.planes import POSES, posed, units
from semblant_plugins.criteria.copy import aligned, shifts
from semblant_plugins.densities.template import Template, reduced

_PLAIN = 3
_LEAST_CELLS = 6
_WAVES = 9
_LEAST_CORRELATION = 0.5
_MOST_TINT, _MOST_BRIGHTENING = 6.0, 30.0
_MOST_SHIFT = 0.22
_POSES_TRIED = 2
# A mean square, in grey levels: what resizing alone leaves in a picture with no detail.
_NOISE = 20.0
_CROP_ALLOWANCE = 5


def of(models: Arrays) -> tuple[Array, Arrays]:
    """Each template; then, if it has plain borders, what is in the outermost and in all of them."""
    grey, chroma = models["grey"], models["chroma"]
    whole = np.tile([0, 0, *grey.shape[1:]], (len(grey), 1))
    boxes = [whole]
    for _ in range(3):
        trimmed = _trimmed(grey, boxes[-1])
        # The cells at a border hold some of it.
        boxes.append(trimmed + (trimmed != boxes[-1]) * [1, 1, -1, -1])
    rows, greys, chromas = [np.arange(len(grey))], [grey], [chroma]
    for box, outer in ((boxes[1], whole), (boxes[-1], boxes[1])):
        rows.append(chosen := np.flatnonzero((box != outer).any(axis=1)))
        greys.append(_within(grey[chosen], box[chosen] / grey.shape[1]))
        chromas.append(_within(chroma[chosen], box[chosen] / grey.shape[1]))
    return np.concatenate(rows), {"grey": np.concatenate(greys), "chroma": np.concatenate(chromas)}


def points(outlines: Arrays) -> list[Array]:
    """One space that a crop changes little, and a finer one, which tells pages of text apart."""
    grey = outlines["grey"].astype(np.float32)
    places = (np.arange(grey.shape[1]) + 0.5) / grey.shape[1]
    # The edges count least, as a thin frame would change them.
    waves = np.cos(np.pi * np.outer(np.arange(_WAVES), places)) * np.sin(np.pi * places) ** 2
    waves -= waves.mean(axis=1, keepdims=True) * (np.arange(_WAVES) > 0)[:, None]
    strengths = np.abs(waves[2:] @ grey @ waves[2:].T)
    fine = (strengths + strengths.mT)[:, *np.triu_indices(_WAVES - 2)]
    fine /= np.linalg.norm(fine, axis=1, keepdims=True) + 1
    return [Template().embed(outlines, {}), fine]


def distances(first: Arrays, second: Arrays) -> Array:
    """The error left after the best alignment, as a share of the fine detail, up to 1."""
    ours, theirs = (reduced(outlines["grey"], 4) for outlines in (first, second))
    poses = np.stack([posed(ours, pose) for pose in range(POSES)], axis=1)
    likeness = np.einsum("npd,nd->np", units(poses), units(theirs))
    likeness[np.maximum(ours.std(axis=(1, 2)), theirs.std(axis=(1, 2))) < _PLAIN / 2, 0] = 1
    colours, others = (reduced(o["chroma"][..., 1:-1, 1:-1], 2) for o in (first, second))
    tints = np.stack(
        [np.abs(posed(colours, n) - others).mean(axis=(1, 2, 3)) for n in range(POSES)]
    )
    likeness[tints.T > _MOST_TINT] = -1
    likeness[np.abs((ours - theirs).mean(axis=(1, 2))) > _MOST_BRIGHTENING] = -1
    rivals = np.maximum(np.sort(likeness)[:, -_POSES_TRIED], likeness.max(axis=1) - 0.1)
    rows, tried = np.nonzero(likeness >= rivals.clip(_LEAST_CORRELATION)[:, None])
    found = np.ones(len(ours))
    if len(rows):
        greys = [posed(first["grey"][row], pose) for row, pose in np.c_[rows, tried].tolist()]
        np.minimum.at(found, rows, _errors(np.array(greys, np.float32), second["grey"][rows]))
    return found


def _errors(greys: Array, others: Array) -> Array:
    boxes, grids = aligned(greys, others)
    expected, inside = alignment.rendered(greys, boxes, grids.shape[1])
    inside[:, [0, -1]] = inside[:, :, [0, -1]] = False  # Where a thin frame would lie.
    squares = inside[:, 1:, 1:] & inside[:, :-1, :-1]
    error = _mean((grids - expected) ** 2, inside)
    detail = _mean(np.diff(np.diff(expected, axis=1), axis=2) ** 2, squares)
    # A crop splits cells, which leaves an error even in a true copy.
    cropped = np.abs(np.log(boxes[:, 2:] / grids.shape[1])).max(axis=1)
    allowance = np.interp(cropped, (0.02, 0.07), (1, _CROP_ALLOWANCE))
    return np.where(
        shifts(boxes / grids.shape[1]) < _MOST_SHIFT, error / (detail + _NOISE) / allowance, 1
    )


def _mean(values: Array, counted: Array) -> Array:
    return np.asarray((values * counted).sum(axis=(1, 2)) / np.maximum(counted.sum(axis=(1, 2)), 1))


def _trimmed(grey: Array, boxes: Array) -> Array:
    """Each box without the runs of plain lines at its sides, unless too little would be left."""
    cells = np.arange(grey.shape[1])
    x, y = ((boxes[:, [n]] <= cells) & (cells < boxes[:, [n + 2]]) for n in (0, 1))
    inside, trimmed = y[:, :, None] & x[:, None], boxes.copy()
    for n, is_in in enumerate((x, y)):
        low = grey.min(axis=n + 1, where=inside, initial=255).astype(int)
        high = grey.max(axis=n + 1, where=inside, initial=0).astype(int)
        ends = np.take_along_axis((low + high) / 2, boxes[:, n::2] - [0, 1], axis=1).T[..., None]
        first, last = is_in & (np.maximum(high - ends, ends - low) > _PLAIN)
        start, end = first.argmax(axis=1), len(cells) - last[:, ::-1].argmax(axis=1)
        is_left = first.any(axis=1) & last.any(axis=1) & (end - start >= _LEAST_CELLS)
        trimmed[is_left, n::2] = np.column_stack([start, end])[is_left]
    return trimmed


def _within(grids: Array, boxes: Array) -> Array:
    """What each box holds, on a whole grid, interpolated between the cells that lie inside it."""
    side = grids.shape[-1]
    cells = np.arange(side, dtype=np.float32)
    weights = []
    for n in (0, 1):
        start, end = boxes[:, [n]] * side, boxes[:, [n + 2]] * side
        places = start + (cells + 0.5) * (end - start) / side - 0.5
        places = places.clip(np.ceil(start - 1e-6), np.floor(end + 1e-6) - 1).clip(0, side - 1)
        shares = (1 - np.abs(places[..., None].astype(np.float32) - cells)).clip(0)
        weights.append(shares if grids.ndim == 3 else shares[:, None])
    return np.asarray((weights[1] @ grids @ weights[0].mT).round().astype(np.uint8))
