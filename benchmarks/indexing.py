"""The speed of `index`, and of fitting a mixture."""

import os
import shutil
import warnings
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

import semblant
from benchmarks import derived
from benchmarks.common import (
    at_most,
    data,
    measured_apart,
    ms,
    new_collection,
    scratch,
    seconds,
    table,
    typical,
    verdict,
)
from semblant_plugins.networks import hub

FILES = 100_000
PASSES = 3


def run() -> None:
    rows = [*corel(), *photographs(), mixture(), unchanged()]
    table("Indexing", ["Work", "Semblant", "Peer", "Its figure", "Ratio", "Goal"], rows)
    peak = measured_apart(indexing_time, large_jpegs(), (), 1)[1]
    table(
        "One worker on 12-megapixel JPEGs, default views",
        ["Peak memory", "Goal"],
        [[f"{peak:.0f} MB", at_most(peak, 500)]],
    )


def indexing_time(folder: Path, views: object = (), jobs: int | None = None) -> float:
    with new_collection() as collection:
        return seconds(lambda: collection.index(folder, views=views, jobs=jobs))


def rate_on_corel(jobs: int) -> float:
    """The best of three passes, each of which starts its workers and writes a new store."""
    files = sorted(data("corel").glob("*/*"))
    return len(files) / min(indexing_time(data("corel"), jobs=jobs) for _ in range(PASSES))


def peers_rate_on_corel() -> float:
    """The best of three passes too, with the model loaded beforehand and nothing stored."""
    return measured_apart(_dinov2_rate, sorted(data("corel").glob("*/*"))[::10][:96])[0]


def corel() -> list[list]:
    two, one, peer = rate_on_corel(2), rate_on_corel(1), peers_rate_on_corel()
    return [
        [
            "corel, default views, two cores",
            f"{two:.0f} images/s",
            "DINOv2-small",
            f"{peer:.1f} images/s",
            f"{two / peer:.1f}",
            verdict(two / peer, 3),
        ],
        [
            "The same",
            f"{two:.0f} images/s",
            "One worker",
            f"{one:.0f} images/s",
            f"{two / one:.2f}",
            verdict(two / one, 1.8),
        ],
    ]


def _dinov2_rate(files: list[Path]) -> float:
    import torch
    import transformers

    torch.set_num_threads(2)
    model = transformers.AutoModel.from_pretrained(hub.folder("facebook/dinov2-small", None))

    def embed() -> None:
        for start in range(0, len(files), 16):
            batch = np.array(
                [Image.open(file).resize((224, 224)) for file in files[start : start + 16]]
            )
            with torch.inference_mode():
                model(torch.from_numpy(batch).permute(0, 3, 1, 2) / 255)

    return len(files) / min(seconds(embed) for _ in range(PASSES))


def large_jpegs() -> Path:
    """Mosaics of corel at its own resolution, so that they have a photograph's detail."""

    def make(folder: Path) -> None:
        tiles = [
            np.asarray(i)
            for f in sorted(data("corel").glob("*/*"))
            if (i := Image.open(f)).size == (384, 256)
        ]
        for n in range(60):
            chosen = np.random.default_rng(n).integers(len(tiles), size=(12, 11))
            mosaic = np.vstack([np.hstack([tiles[tile] for tile in row]) for row in chosen])
            Image.fromarray(mosaic[:3000, :4000]).save(folder / f"{n}.jpg", quality=90)

    return derived.made("large-jpegs", make)


def photographs() -> list[list]:
    files = sorted(large_jpegs().iterdir())
    cv2.setNumThreads(1)

    def opencv(file: Path) -> None:
        pixels = cv2.cvtColor(cv2.imread(str(file)), cv2.COLOR_BGR2YCrCb)
        cv2.calcHist([pixels], [0, 1, 2], None, [8] * 3, [0, 256] * 3)

    def reduced(file: Path) -> None:
        with Image.open(file) as image:
            image.draft("RGB", (384, 288))
            image.load()

    def each(work: Callable[[Path], None]) -> float:
        return seconds(lambda: list(map(work, files))) / len(files)

    ours = min(indexing_time(large_jpegs(), "yuv/histogram", 1) for _ in range(PASSES)) / len(files)
    full, alone = (min(each(work) for _ in range(PASSES)) for work in (opencv, reduced))
    work = "A 12-megapixel JPEG, colour view"
    return [
        [
            work,
            ms(ours),
            "OpenCV: decode and histogram",
            ms(full),
            f"{full / ours:.2f}",
            verdict(full / ours, 3),
        ],
        [
            "The same",
            ms(ours),
            "Pillow's reduced decoding alone",
            ms(alone),
            f"{ours / alone:.2f}",
            at_most(ours / alone, 1.3),
        ],
    ]


def mixture() -> list:
    """scikit-learn gets the fewest rounds that bring it to our mean log-likelihood."""
    registry = semblant.Registry()
    view = semblant.View.parse(
        "dct(coefficients=16, stride=6)/mixture(shrinkage=0, limit=4000)", registry
    )
    images = [Image.open(file) for file in sorted(data("corel").glob("*/*"))[::50]]
    sets = [
        s.values for s in view.extract([semblant.Pixels(image, image.size) for image in images])
    ]
    reached = np.mean(
        [
            -semblant.compare(
                [x],
                [x],
                density="mixture(shrinkage=0, limit=4000)",
                criterion="ml(4000)",
                registry=registry,
            )
            for x in sets
        ]
    )
    warnings.simplefilter("ignore", ConvergenceWarning)
    for rounds in range(5, 100):
        peer = GaussianMixture(
            16, covariance_type="diag", max_iter=rounds, tol=0, reg_covar=1e-2, random_state=0
        )
        if np.mean([peer.fit(x).score(x) for x in sets]) >= reached:
            break
    ours, theirs = typical(view.density.fit, sets), typical(peer.fit, sets)
    work = f"16 components to {len(sets[0]):,} × 16 samples"
    return [
        work,
        ms(ours),
        f"scikit-learn, {rounds} rounds",
        ms(theirs),
        f"{theirs / ours:.1f}",
        verdict(theirs / ours, 4),
    ]


def unchanged() -> list:
    def make(folder: Path) -> None:
        Image.new("RGB", (1, 1)).save(folder / "first.bmp")
        for n in range(FILES - 1):
            (folder / f"{n // 500}").mkdir(exist_ok=True)
            shutil.copyfile(folder / "first.bmp", folder / f"{n // 500}" / f"{n}.bmp")

    folder = derived.made("many-files", make)
    paths = [os.path.join(root, name) for root, _, names in os.walk(folder) for name in names]
    with semblant.open(scratch() / "many-files", create=True) as collection:
        collection.index(folder, views="yuv/histogram")
        ours = typical(lambda _: collection.index(), range(5))
    theirs = typical(lambda _: [os.stat(path).st_size for path in paths], range(5))
    return [
        f"{FILES:,} unchanged files",
        ms(ours),
        "A `stat` of each",
        ms(theirs),
        f"{ours / theirs:.2f}",
        at_most(ours / theirs, 3),
    ]
