"""Plots. They never touch pyplot, so the host program's backend and figures stay as they are."""

import os
from collections.abc import Mapping

import numpy as np

from semblant.arrays import Array
from semblant.extras import require_extra
from semblant.files import writing
from semblant.reports import shown

require_extra("plot")

from matplotlib.figure import Figure  # noqa: E402


def curves(systems: Mapping[str, Array], path: str | os.PathLike[str] | None) -> Figure:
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


def literal(text: str) -> str:
    """Text in which matplotlib finds no mathematics."""
    return shown(text).replace("$", r"\$")


def saved(figure: Figure, path: str | os.PathLike[str] | None) -> Figure:
    if path is not None:
        with writing(path) as file:
            figure.savefig(file, dpi=130)
    return figure
