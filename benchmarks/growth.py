"""How the time and memory of indexing grow with the number of files."""

import multiprocessing
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

import semblant
from benchmarks.common import seconds, table

COUNTS = (1_000, 10_000)
VIEWS = ("yuv/histogram", "dct/gaussian")


def run() -> None:
    rows = []
    for count in COUNTS:
        # A new process for each count, as a process remembers only one peak.
        spawning = multiprocessing.get_context("spawn")
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, spawning) as process:
            _generate(Path(folder, "photos"), count)
            rows.append([f"{count:,}", *process.submit(_measure, Path(folder)).result()])
    rows.append(
        ["Ratio", *(large / small for small, large in zip(rows[0][1:], rows[1][1:], strict=True))]
    )
    table(
        f"Indexing 64 x 48 JPEG files in {' and '.join(VIEWS)}, with one job",
        [
            "Files",
            "Index, s",
            "Unchanged, s",
            "Check, s",
            "Backup, s",
            "Peak memory, MB",
            "Store, MB",
        ],
        rows,
    )


def _generate(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    for number in range(count):
        file = folder / f"{number // 500:02}" / f"{number:05}.jpg"
        file.parent.mkdir(parents=True, exist_ok=True)
        blots = Image.fromarray(random.integers(0, 256, (6, 8, 3), dtype=np.uint8))
        blots.resize((64, 48), Image.Resampling.BICUBIC).save(file)


def _measure(folder: Path) -> list[float]:
    with semblant.open(":memory:") as warming:  # Imports cost the same for any count.
        warming.index(folder / "photos" / "00" / "00000.jpg", views=VIEWS, jobs=1)
    with semblant.open(folder / "store", create=True) as collection:
        times = [seconds(lambda: collection.index(folder / "photos", views=VIEWS, jobs=1))]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        times.append(seconds(lambda: collection.index(jobs=1)))
        times.append(seconds(collection.upkeep.check))
        times.append(seconds(lambda: collection.upkeep.backup(folder / "copy")))
    size = sum(file.stat().st_size for file in (folder / "store").iterdir())
    return [*times, peak * (1 if sys.platform == "darwin" else 1024) / 1e6, size / 1e6]
