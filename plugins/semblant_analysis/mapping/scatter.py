"""A map's points, each labelled with its picture or its name. No label covers another."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Rectangle
from matplotlib.textpath import TextToPath
from PIL import Image
from scipy.ndimage import maximum_filter
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from semblant.utils.arguments import PathLike
from semblant.utils.arrays import Array
from semblant_drawing import literal, saved

# Lengths are in the cells of a grid on which labels are given room.
_WIDTH, _TITLE, _MARGIN = 600, 26, 60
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

    figure = Figure(figsize=(_WIDTH / _CELLS_AN_INCH, (height + _TITLE) / _CELLS_AN_INCH))
    axes = figure.add_axes((0, 0, 1, height / (height + _TITLE)), title=literal(title))
    axes.set(xlim=(0, _WIDTH), ylim=(0, height), autoscale_on=False)
    axes.set_axis_off()
    is_dense = len(spots) > _TRIED
    x, y = spots.T
    axes.scatter(x, y, s=1 if is_dense else 8, color="0.45", linewidths=0, rasterized=is_dense)

    room, pictures = _Room(height, may_move=len(spots) <= _ALL_LABELLED), []
    labels: dict[int, Image.Image | str] = {}
    centres, square = spots.copy(), np.array([side, side])
    for place in np.random.default_rng(0).permutation(len(spots))[:_TRIED].tolist():
        spot, name = spots[place], names[place]
        if not (room.may_move or room.is_free(spot, square / 2)):
            continue  # Before its picture is read.
        image = picture(place, side * _PIXELS_A_CELL)
        name = name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}"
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
        _draw(axes, label, centres[place], side, font)
    return saved(figure, path)


def _size_of(name: str, font: FontProperties) -> Array:
    width, _, _ = TextToPath().get_text_width_height_descent(literal(name), font, ismath=False)
    return np.asarray(np.array([width + 4, 1.2 * font.get_size_in_points()]) * _CELLS_AN_INCH / 72)


def _draw(
    axes: Axes, label: Image.Image | str, centre: Array, side: int, font: FontProperties
) -> None:
    if isinstance(label, str):
        ground = {"facecolor": "#eceff3", "linewidth": 0, "pad": 1}
        x, y = centre
        axes.text(x, y, literal(label), font=font, ha="center", va="center", bbox=ground)
    else:
        size = np.multiply(label.size, side / max(label.size))
        (left, bottom), (right, top) = centre - size / 2, centre + size / 2
        extent = left, right, bottom, top
        axes.imshow(label.convert("RGB"), extent=extent, aspect="auto", zorder=2)
        # Without a frame, pictures on a white ground run into each other.
        axes.add_patch(Rectangle((left, bottom), *size, fill=False, color="0.7", lw=0.5, zorder=3))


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
