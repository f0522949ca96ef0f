"""The experiments of Vasconcelos and Lippman, with their Figures 2 and 3."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from PIL import Image
from skimage.feature import local_binary_pattern

import semblant
from benchmarks.common import FIGURES, data, new_collection, seconds, table, verdict

COLOUR, TEXTURE, PLAIN = "yuv/histogram", "mrsar/gaussian", "mrsar/gaussian(shrinkage=0)"
SYMMETRIC = "kl(symmetric=True)"
CANDIDATES = {
    "dct": (0.77, ["gaussian", "mixture"]),
    "lbp": (0.82, ["histogram"]),
    "gabor": (0.76, ["gaussian", "mixture"]),
}


def run() -> None:
    with new_collection() as coil, new_collection() as brodatz:
        coil.index(data("coil"), views=COLOUR)
        speed(brodatz)
        others = [f"{name}/{d}" for name, (_, densities) in CANDIDATES.items() for d in densities]
        brodatz.index(views=[PLAIN, *others])
        colour = coil.evaluate(criteria=["ml", "intersection", "bhattacharyya", "chi2", SYMMETRIC])
        shrunk = brodatz.evaluate(views=TEXTURE, criteria=["ml", SYMMETRIC])
        criteria = ["ml", "mahalanobis", "mahalanobis(pooled=True)", "quadratic", "euclidean"]
        plain = brodatz.evaluate(views=PLAIN, criteria=criteria)
        rest = brodatz.evaluate(views=others, criteria=["ml", SYMMETRIC])

    goals = {(COLOUR, "ml"): 0.81, (TEXTURE, "ml"): 0.80}
    for name, (goal, _) in CANDIDATES.items():
        best = max((r for r in rest.rows() if r["view"].startswith(name)), key=lambda r: r["map"])
        goals[best["view"], best["criterion"]] = goal
    rows = []
    for name, evaluation in (("coil", colour), *(("brodatz", e) for e in (shrunk, plain, rest))):
        for row in evaluation.rows():
            goal = goals.get((row["view"], row["criterion"]))
            system = [name, f"`{row['view']}`", f"`{row['criterion']}`"]
            interval = f"{row['map_low']:.3f} to {row['map_high']:.3f}"
            rows.append([*system, row["map"], interval, verdict(row["map"], goal) if goal else ""])
    lead = colour.rows()[0]["map"] - colour.rows()[1]["map"]
    rows.append(["coil", f"`{COLOUR}`", "`ml` less `intersection`", lead, "", verdict(lead, 0.09)])
    table(
        "Retrieval by likelihood", ["Set", "View", "Criterion", "mAP", "95% interval", "Goal"], rows
    )

    FIGURES.mkdir(exist_ok=True)
    figure_2().savefig(FIGURES / "likelihood-2.png", dpi=110)
    figure_3(colour, shrunk, plain).savefig(FIGURES / "likelihood-3.png", dpi=110)


def speed(brodatz: semblant.Collection) -> None:
    files = sorted(data("brodatz").glob("*/*.png"))

    def peer() -> None:
        for file in files:
            with Image.open(file) as image:
                for radius in (1, 2, 3):
                    local_binary_pattern(np.asarray(image), 8, radius, "nri_uniform")

    ours = seconds(lambda: brodatz.index(data("brodatz"), views=TEXTURE, jobs=1))
    theirs = seconds(peer)
    evaluating = seconds(lambda: brodatz.evaluate(criteria="ml"))
    table(
        "Speed on brodatz, one core",
        ["Work", "Time", "Against the peer"],
        [
            [
                "Peer: scikit-image's LBP at three radii",
                f"{theirs / len(files) * 1e3:.1f} ms a tile",
                "1",
            ],
            [
                f"`index` with `{TEXTURE}`",
                f"{ours / len(files) * 1e3:.1f} ms a tile",
                f"{ours / theirs:.2f}",
            ],
            [
                f"`evaluate`, {len(files):,} × {len(files):,}",
                f"{evaluating:.1f} s",
                f"{evaluating / theirs:.2f}",
            ],
        ],
    )


def figure_2() -> Figure:
    """What each criterion makes of a rotated and of a scaled Gaussian."""

    def samples(deviations: np.ndarray, angle: float = 0) -> np.ndarray:
        """Four points whose mean is 0 and whose covariance is exactly the one wanted."""
        rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        return np.sqrt(2) * np.vstack([np.diag(deviations), -np.diag(deviations)]) @ rotation

    long, round_ = np.array([2, 0.5]), np.ones(2)
    turns, logs = np.linspace(0, 1, 101), np.linspace(-2, 4, 101)
    figure = Figure(figsize=(8, 6), layout="constrained")
    (a, b), (c, d) = figure.subplots(2, 2)
    for axes, title, shapes in (
        (a, "a) A Gaussian and its rotated replica", [(long, 0), (long, 45)]),
        (c, "c) Two Gaussians of different scale", [(round_, 0), (2 * round_, 0)]),
    ):
        for (deviations, angle), style in zip(shapes, ("-", "--"), strict=True):
            axes.add_patch(
                Ellipse((0, 0), *2 * deviations, angle=angle, fill=False, linestyle=style)
            )
        axes.set(title=title, xlim=(-3, 3), ylim=(-2.4, 2.4), aspect="equal")
    for axes, title, label, x, query, stored in (
        (
            b,
            "b) Distance by rotation",
            "θ / π",
            turns,
            long,
            [samples(long, np.pi * t) for t in turns],
        ),
        (
            d,
            "d) Distance by scale",
            "log σ²",
            logs,
            round_,
            [samples(np.exp(s / 2) * round_) for s in logs],
        ),
    ):
        for criterion in ("ml", "quadratic", "mahalanobis"):
            found = semblant.compare(
                [samples(query)], stored, density="gaussian(0)", criterion=criterion
            )
            axes.plot(x, found[0], label=criterion)
        axes.set(title=title, xlabel=label)
    d.legend()
    return figure


def figure_3(
    colour: semblant.Evaluation, shrunk: semblant.Evaluation, plain: semblant.Evaluation
) -> Figure:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    panels = {
        "Brodatz textures, mrsar/gaussian": {
            "ml, default shrinkage": shrunk.systems[0],
            "ml, no shrinkage": plain.systems[0],
            "mahalanobis, no shrinkage": plain.systems[1],
            "mahalanobis, pooled": plain.systems[2],
        },
        "COIL objects, yuv/histogram": {"ml": colour.systems[0], "intersection": colour.systems[1]},
    }
    for axes, (title, systems) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for (label, system), marker in zip(systems.items(), "os^D", strict=False):
            recall = np.linspace(0, 1, len(system.curve))
            axes.plot(recall, system.curve, marker=marker, markersize=4, label=label)
        axes.set(title=title, xlabel="Recall", ylabel="Interpolated precision", ylim=(0.4, 1))
        axes.grid(alpha=0.3)
        axes.legend()
    return figure
