"""A map's points, each labelled with its picture or its name. No label covers another."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch, Rectangle
from matplotlib.textpath import TextToPath
from PIL import Image
from scipy.ndimage import maximum_filter
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from semblant.utils.arguments import PathLike
from semblant.utils.arrays import Array
from semblant_analysis.mapping.colouring import Colouring
from semblant_drawing import literal, saved

# Lengths are in the cells of a grid on which labels are given room.
_WIDTH, _TITLE, _MARGIN, _LEGEND = 600, 26, 60, 170
_CELLS_AN_INCH, _PIXELS_A_CELL = 50, 4
_LEAST_SIDE, _MOST_SIDE = 20, 48
_COVERED = 0.25
_ALL_LABELLED, _TRIED = 300, 5000
_LONGEST_NAME = 28


def labelled(
    points: Array,
    names: Sequence[str],
    picture: Callable[[int, int], Image.Image | None],
    title: str,
    path: PathLike | None,
    colouring: Colouring | None = None,
) -> Figure:
    """`picture` gives a point's picture with some longest side, or None if it has none.

    A label that has no room moves aside, with a line to its point. On a large map it is left out.
    """
    spans = np.ptp(points, axis=0)
    scale = (_WIDTH - 2 * _MARGIN) / (spans.max() or 1)
    height = max(int(spans[1] * scale) + 2 * _MARGIN, _WIDTH // 2)
    spots = (points - points.min(axis=0) - spans / 2) * scale + (_WIDTH / 2, height / 2)
    side = int(np.clip(np.sqrt(_COVERED * _WIDTH * height / len(spots)), _LEAST_SIDE, _MOST_SIDE))
    font = FontProperties(size=float(np.clip(side / 3, 7, 12)))

    whole = _WIDTH + _LEGEND * bool(colouring), height + _TITLE
    figure = Figure(figsize=(whole[0] / _CELLS_AN_INCH, whole[1] / _CELLS_AN_INCH))
    axes = figure.add_axes((0, 0, _WIDTH / whole[0], height / whole[1]), title=literal(title))
    axes.set(xlim=(0, _WIDTH), ylim=(0, height), autoscale_on=False)
    axes.set_axis_off()
    is_dense = len(spots) > _TRIED
    colours = colouring.colours if colouring else [None] * len(spots)
    # In a random order, or the last folder would cover the others.
    order = np.random.default_rng(0).permutation(len(spots)).tolist()
    x, y = spots[order].T
    inks = [colours[place] or ("#0002" if colouring else "0.45") for place in order]
    axes.scatter(x, y, s=2 if is_dense else 10, color=inks, linewidths=0, rasterized=is_dense)
    if colouring:
        _draw_legend(axes, colouring)

    room, pictures = _Room(height, may_move=len(spots) <= _ALL_LABELLED), []
    labels: dict[int, Image.Image | str] = {}
    centres, square = spots.copy(), np.array([side, side])
    for place in order[:_TRIED]:
        spot, name = spots[place], _shortened(names[place])
        if not (room.may_move or room.is_free(spot, square / 2)):
            continue  # Before its picture is read.
        image = picture(place, side * _PIXELS_A_CELL)
        if (centre := room.take(spot, square if image else _size_of(name, font))) is not None:
            labels[place], centres[place] = image or name, centre
            pictures += [place] if image else []
    # Those that came last would lie far from their points, so all share the displacement.
    costs = cdist(spots[pictures], centres[pictures], "sqeuclidean")
    centres[pictures] = centres[pictures][linear_sum_assignment(costs)[1]]

    for place, label in labels.items():
        if room.may_move:
            line = np.transpose([spots[place], centres[place]])
            axes.plot(*line, color="0.6", linewidth=0.6, zorder=0)
        _draw(axes, label, centres[place], side, font, colours[place])
    return saved(figure, path)


def _draw_legend(axes: Axes, colouring: Colouring) -> None:
    """A line for each colour."""
    shared: dict[str | None, list[str]] = {}
    for name, colour, _ in colouring.legend:
        shared.setdefault(colour, []).append(literal(_shortened(name)))
    patches = [Patch(facecolor=colour or "none", edgecolor="0.7") for colour in shared]
    names = ["(others)" if others else name for name, *others in shared.values()]
    title = literal(_shortened(colouring.by))
    axes.legend(patches, names, title=title, loc=(1, 0.3), frameon=False, alignment="left")


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}"


def _size_of(name: str, font: FontProperties) -> Array:
    width, _, _ = TextToPath().get_text_width_height_descent(literal(name), font, ismath=False)
    return np.asarray(np.array([width + 4, 1.2 * font.get_size_in_points()]) * _CELLS_AN_INCH / 72)


def _draw(
    axes: Axes,
    label: Image.Image | str,
    centre: Array,
    side: int,
    font: FontProperties,
    colour: str | None,
) -> None:
    edge: dict[str, Any] = {"edgecolor": colour or "0.7", "linewidth": 2.5 if colour else 0.5}
    if isinstance(label, str):
        ground = {"facecolor": "#eceff3", "pad": 1, **edge}
        x, y = centre
        axes.text(x, y, literal(label), font=font, ha="center", va="center", bbox=ground)
    else:
        size = np.multiply(label.size, side / max(label.size))
        (left, bottom), (right, top) = centre - size / 2, centre + size / 2
        extent = left, right, bottom, top
        axes.imshow(label.convert("RGB"), extent=extent, aspect="auto", zorder=2)
        # Without a frame, pictures on a white ground run into each other.
        axes.add_patch(Rectangle((left, bottom), *size, fill=False, zorder=3, **edge))


class _Room:
    """The cells that labels have taken."""

    def __init__(self, height: int, *, may_move: bool) -> None:
        self.may_move = may_move
        self._taken = np.zeros((_WIDTH, height), dtype=bool)

    def is_free(self, centre: Array, size: Array) -> bool:
        return not self._cells(centre, size).any()

    def take(self, spot: Array, size: Array) -> Array | None:
        """The centre of the room that a label gets, if it gets any."""
        centre: Array | None = spot
        if not self.is_free(spot, size):
            centre = self._nearest(spot, size) if self.may_move else None
        if centre is not None:
            self._cells(centre, size)[:] = True
        return centre

    def _cells(self, centre: Array, size: Array) -> Array:
        (left, bottom), (right, top) = np.floor(centre - size / 2), np.ceil(centre + size / 2)
        return self._taken[max(int(left), 0) : int(right), max(int(bottom), 0) : int(top)]

    def _nearest(self, spot: Array, size: Array) -> Array | None:
        window = 2 * np.ceil(size / 2).astype(int) + 1
        free = np.argwhere(~maximum_filter(self._taken, window, mode="constant", cval=True)) + 0.5
        return free[((free - spot) ** 2).sum(axis=1).argmin()] if len(free) else None
