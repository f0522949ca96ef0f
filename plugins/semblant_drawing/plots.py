"""Plots. They never touch pyplot, so the host program's backend and figures stay as they are."""

import os
import textwrap
from collections.abc import Mapping, Sequence

import numpy as np

from semblant.utils.arrays import Array
from semblant.utils.extras import require_extra
from semblant.utils.files import writing
from semblant.utils.reports import Row, shown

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


def heat_map(
    matrix: Array,
    names: Sequence[str],
    groups: Mapping[str, int],
    measure: str,
    chance: float,
    path: Target,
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
    path: Target,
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


def settling(steps: Sequence[Row], goal: float, path: Target) -> Figure:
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
