"""Plots. They never touch pyplot, so the host program's backend and figures stay as they are."""

import os
import textwrap
from collections.abc import Mapping, Sequence

import numpy as np

from semblant.base.arrays import Array
from semblant.base.extras import require_extra
from semblant.base.files import writing
from semblant.base.reports import shown

require_extra("plot")

from matplotlib.figure import Figure  # noqa: E402

Target = str | os.PathLike[str] | None
_MAX_LABELS = 120


def curves(systems: Mapping[str, Array], path: Target) -> Figure:
    """Precision against recall, for each system by its name."""
    figure = Figure(figsize=(6.4, 4.6 + 0.2 * len(systems)), layout="constrained")
    axes = figure.subplots()
    for index, (name, precision) in enumerate(systems.items()):
        recall, marker = np.linspace(0, 1, len(precision)), "os^Dv"[index % 5]
        axes.plot(recall, precision, marker=marker, markersize=3.5, label=literal(name))
    axes.set(xlabel="Recall", ylabel="Interpolated precision", xlim=(0, 1), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", frameon=False)
    return saved(figure, path)


def heat_map(matrix: Array, names: Sequence[str], measure: str, path: Target) -> Figure:
    """Agreement between subjects. An undefined cell is grey."""
    side = float(np.clip(0.16 * len(names) + 2.5, 5, 13))
    figure = Figure(figsize=(side + 1, side), layout="constrained")
    axes = figure.subplots()
    axes.set_facecolor("0.85")
    lowest = min(0, float(np.nanmin(matrix)))
    image = axes.imshow(matrix, vmin=lowest, vmax=1, interpolation="nearest")
    figure.colorbar(image, label=literal(measure), shrink=0.7)
    ticks = range(len(names)) if len(names) <= _MAX_LABELS else range(0)
    labels = [literal(names[n][:24]) for n in ticks]
    axes.set_xticks(ticks, labels, rotation=90, fontsize=8)
    axes.set_yticks(ticks, labels, fontsize=8)
    axes.set_title("Subjects, from most to least like the consensus")
    return saved(figure, path)


def bars(heights: Mapping[str, float], measure: str, people: float | None, path: Target) -> Figure:
    figure = Figure(figsize=(9, 1.3 + 0.45 * len(heights)), layout="constrained")
    axes = figure.subplots()
    labels = [
        literal(name) if len(name) < 50 else textwrap.fill(literal(name), 50) for name in heights
    ]
    axes.bar_label(axes.barh(range(len(labels)), list(heights.values())), fmt="%.3f", padding=3)
    axes.set_yticks(range(len(labels)), labels, fontsize=8)
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.set_xlabel(literal(measure))
    if people is not None:
        axes.axvline(people, color="0.3", linestyle="--", label="between people")
        figure.legend(loc="outside upper right", frameon=False)
    return saved(figure, path)


def dendrogram(tree: Array, groups: Mapping[str, int], path: Target) -> Figure:
    """A colour for each group. A large tree is drawn down to its last merges only."""
    from scipy.cluster import hierarchy

    colours = [f"C{(group - 1) % 10}" for group in groups.values()]
    member = list(groups.values())
    for left, right in tree[:, :2].astype(int).tolist():
        member.append(member[left] if member[left] == member[right] else 0)
        colours.append(colours[left] if member[-1] else "0.45")
    figure = Figure(figsize=(8, 1.2 + 0.15 * min(len(groups), _MAX_LABELS)), layout="constrained")
    axes = figure.subplots()
    hierarchy.dendrogram(
        tree,
        p=_MAX_LABELS,
        truncate_mode="lastp",
        labels=[literal(name[-40:]) for name in groups],
        orientation="right",
        link_color_func=colours.__getitem__,
        leaf_font_size=8,
        ax=axes,
    )
    axes.set_xlabel("Distance")
    axes.spines[["top", "right", "left"]].set_visible(False)
    return saved(figure, path)


def maps(grids: Mapping[str, Array], path: Target) -> Figure:
    """Each grid of nodes in its first two coordinates, with lines between neighbours."""
    figure = Figure(figsize=(4.6 * len(grids), 4.6), layout="constrained")
    for axes, (title, grid) in zip(
        figure.subplots(1, len(grids), squeeze=False)[0], grids.items(), strict=True
    ):
        x, y = grid[..., 0], grid[..., min(1, grid.shape[-1] - 1)]
        for axis, size in enumerate(x.shape):
            lines = (np.moveaxis(values, axis, 0).reshape(size, -1) for values in (x, y))
            axes.plot(*lines, color="0.6", linewidth=0.5)
        axes.plot(x.ravel(), y.ravel(), "o", markersize=3)
        axes.set(title=literal(title))
        axes.set_aspect("equal", adjustable="datalim")
    return saved(figure, path)


def fits(distances: Mapping[str, Array], path: Target) -> Figure:
    """The machine's distances against people's, before and after learning."""
    figure = Figure(figsize=(9, 4.4), layout="constrained")
    step = max(1, len(distances["people"]) // 5000)
    for axes, when in zip(figure.subplots(1, 2), ("before", "after"), strict=True):
        axes.plot(
            distances["people"][::step], distances[when][::step], ".", markersize=3, alpha=0.35
        )
        axes.set(
            title=f"Training pairs, {when} learning",
            xlabel="People's distance",
            ylabel="The view's",
        )
    return saved(figure, path)


def literal(text: str) -> str:
    """Text in which matplotlib finds no mathematics."""
    return shown(text).replace("$", r"\$")


def saved(figure: Figure, path: Target) -> Figure:
    if path is not None:
        with writing(path) as file:
            figure.savefig(file, dpi=130)
    return figure
