"""Drawing a hierarchical clustering."""

from collections.abc import Mapping

from scipy.cluster import hierarchy

from semblant.utils.arguments import PathLike
from semblant.utils.arrays import Array
from semblant_drawing import Figure, literal, saved

_MAX_LABELS = 120


def dendrogram(tree: Array, groups: Mapping[str, int], path: PathLike | None) -> Figure:
    """A colour for each group. A large tree is drawn down to its last merges only."""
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
