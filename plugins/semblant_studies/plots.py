"""The plots of studies' reports."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np

from semblant.utils.arguments import PathLike
from semblant.utils.arrays import Array
from semblant.utils.reports import Row
from semblant_drawing import Figure, literal, saved

_MAX_LABELS = 120


def heat_map(
    matrix: Array,
    names: Sequence[str],
    groups: Mapping[str, int],
    measure: str,
    chance: float,
    path: PathLike | None,
) -> Figure:
    """Agreement between subjects, in blocks of the `groups`' sizes. An undefined cell is grey."""
    side = float(np.clip(0.16 * len(names) + 2.5, 5, 13))
    figure = Figure(figsize=(side + 1, side), layout="constrained")
    axes = figure.subplots()
    axes.set_facecolor("0.85")
    lowest = min(chance, float(np.nanmin(matrix)))
    image = axes.imshow(matrix, vmin=lowest, vmax=1, interpolation="nearest")
    figure.colorbar(image, label=literal(measure), shrink=0.7)
    ticks = range(len(names)) if len(names) <= _MAX_LABELS else range(0)
    labels = [literal(names[n][:24]) for n in ticks]
    axes.set_xticks(ticks, labels, rotation=90, fontsize=8)
    axes.set_yticks(ticks, labels, fontsize=8)
    if groups:
        sizes = np.array([*groups.values()])
        ends = np.cumsum(sizes) - 0.5
        for end in ends[ends < len(names) - 1]:
            axes.axhline(end, color="white")
            axes.axvline(end, color="white")
        axes.secondary_xaxis("top").set_xticks(ends - sizes / 2, [literal(g[:24]) for g in groups])
    axes.set_title("Subjects, from most to least like the consensus")
    return saved(figure, path)


def bars(
    rows: Sequence[Row],
    measure: str,
    people: float | None,
    ceiling: tuple[float | None, float | None],
    chance: float,
    path: PathLike | None,
) -> Figure:
    """A bar for each view, with its interval, and the noise ceiling as a band."""
    figure = Figure(figsize=(9, 1.5 + 0.45 * len(rows)), layout="constrained")
    axes = figure.subplots()
    heights, low, high = (
        np.array([row.get(name) for row in rows], dtype=float) for name in (measure, "low", "high")
    )
    errors = np.nan_to_num([heights - low, high - heights]).clip(0)
    drawn = axes.barh(range(len(rows)), np.nan_to_num(heights), xerr=errors, ecolor="0.2")
    axes.bar_label(drawn, ["" if np.isnan(x) else f"{x:.3f}" for x in heights], padding=3)
    labels = [textwrap.fill(literal(f"{row['view']}, {row['criterion']}"), 50) for row in rows]
    axes.set_yticks(range(len(labels)), labels, fontsize=8)
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.set_xlabel(literal(measure))
    if people is not None:
        axes.axvline(people, color="0.3", linestyle="--", label="between people")
    if chance:
        axes.axvline(chance, color="0.1", linestyle=":", label="chance")
    if ceiling[0] is not None and ceiling[1] is not None:
        axes.axvspan(ceiling[0], ceiling[1], color="0.8", zorder=0, label="noise ceiling")
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside upper right", frameon=False, ncols=2)
    return saved(figure, path)


def settling(steps: Sequence[Row], goal: float, path: PathLike | None) -> Figure:
    """The reliability of a consensus against the number of subjects."""
    figure = Figure(figsize=(6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    subjects, r, low, high = (
        np.array([step[name] for step in steps], dtype=float)
        for name in ("subjects", "r", "low", "high")
    )
    measured = sum(not step["projected"] for step in steps)
    axes.fill_between(subjects, low, high, alpha=0.2, linewidth=0)
    axes.plot(subjects[:measured], r[:measured], "C0o-", markersize=4, label="measured")
    if not np.isnan(r[-1]):
        axes.plot(subjects[measured - 1 :], r[measured - 1 :], "C0--", label="projected")
    axes.axhline(goal, color="0.3", linestyle=":", label="goal")
    axes.set(xlabel="Subjects in each of two groups", ylabel="r between their consensuses")
    axes.set_ylim(np.nanmin([0, *low, *r]), 1.02)
    axes.locator_params("x", integer=True)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", frameon=False)
    return saved(figure, path)


def maps(grids: Mapping[str, Array], path: PathLike | None) -> Figure:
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


def fits(distances: Mapping[str, Array], path: PathLike | None) -> Figure:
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
