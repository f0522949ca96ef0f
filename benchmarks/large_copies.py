"""`duplicates` on photographs of 12 megapixels, beside decoding them and beside imagededup."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PIL import Image

import semblant
from benchmarks import copies
from benchmarks.common import at_most, measured_apart, scratch, table


def run() -> None:
    from imagededup.methods import PHash

    hasher, folder = PHash(verbose=False), copies.large_photographs()
    files = sorted(folder.glob("*/*"))
    with semblant.open(scratch() / "large", create=True) as collection:
        collection.index(folder, views="layout/template", jobs=1)
        decoding = _timed(lambda: [Image.open(file).load() for file in files])[1]
        rows = [_row("`duplicates`", lambda: _ours(collection), decoding)]
    peak = measured_apart(_alone)[1]
    rows.append(_row("imagededup's `PHash`", lambda: _imagededup(hasher, folder), decoding))
    header = ["System", "CPU / decoding", "Wall / decoding", "Copies found", "Other digit taken"]
    table(f"{len(files) // 2} simulated pairs, decoded in {decoding:.1f} s", header, rows)
    print(f"\nWall: {at_most(rows[0][2], 6)}. Peak memory: {peak:.0f} MB.")


def _row(name: str, find: Callable[[], set[str]], decoding: float) -> list:
    found, cpu, wall = _timed(find)
    copied = found - {"original", "another digit"}
    return [name, cpu / decoding, wall / decoding, len(copied), "another digit" in found]


def _timed(work: Callable[[], object]) -> tuple:
    """Its result, and the seconds of the processor, with its children's, and of the clock."""
    cpu, wall = sum(os.times()[:4]), time.perf_counter()
    return work(), sum(os.times()[:4]) - cpu, time.perf_counter() - wall


def _ours(collection: semblant.Collection) -> set[str]:
    return {Path(copy.id).parent.name for group in collection.duplicates() for copy in group}


def _alone() -> float:
    with semblant.open(scratch() / "large") as collection:
        return len(collection.duplicates())


def _imagededup(hasher: Any, folder: Path) -> set[str]:
    found = hasher.find_duplicates(folder, recursive=True)
    return {Path(name).parent.name for name, others in found.items() if others}
