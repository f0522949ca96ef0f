"""Where the data is, and how results are timed and printed."""

import atexit
import contextlib
import functools
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import semblant

ROOT = Path(__file__).parent.parent
FIGURES = ROOT / "docs" / "figures"


def data(name: str) -> Path:
    path = Path(os.environ.get("SEMBLANT_DATA", ROOT.parent / "shared" / "data"), name)
    if not path.exists():
        sys.exit(f"there is no {path}; set SEMBLANT_DATA to the folder of evaluation data")
    return path


@contextlib.contextmanager
def new_collection(registry: semblant.Registry | None = None) -> Iterator[semblant.Collection]:
    with (
        tempfile.TemporaryDirectory() as folder,
        semblant.open(folder, create=True, registry=registry) as collection,
    ):
        yield collection


@functools.cache
def scratch() -> Path:
    """For derived sets and their stores. $SEMBLANT_SCRATCH keeps them from one run to the next."""
    if kept := os.environ.get("SEMBLANT_SCRATCH"):
        Path(kept).mkdir(parents=True, exist_ok=True)
        return Path(kept)
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def indexed(name: str, folder: Path, *, neural: bool = False) -> semblant.Collection:
    """A collection of `folder` with the default views, and the neural ones if asked."""
    collection = semblant.open(scratch() / name, create=True)
    collection.index(folder, views=semblant.DEFAULT_VIEWS, neural=neural, refresh=True)
    return collection


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measured_apart(work: Callable[..., float], *arguments: object) -> tuple[float, float]:
    """What `work` returns in a new process, and that process's peak memory in megabytes."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, *arguments).result()


def memory(field: str) -> float:
    """A figure of Linux's for this process, in megabytes."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) / 1000


def _with_peak(work: Callable[..., float], *arguments: object) -> tuple[float, float]:
    return work(*arguments), memory("VmHWM")


def verdict(value: float, goal: float) -> str:
    return f"{goal:g}, {'met' if value >= goal else 'MISSED'}"


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """As Markdown, ready for the docs."""
    lines = [header, ["---"] * len(header), *rows]
    print(f"\n## {title}\n")
    for line in lines:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in line)
        print(f"| {' | '.join(cells)} |", flush=True)
