"""Where the data is, and how results are timed and printed."""

import atexit
import contextlib
import functools
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import semblant

ROOT = Path(__file__).parent.parent
PROGRAM = Path(sys.executable).with_name("semblant")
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


def typical(work: Callable[..., object], arguments: Sequence[object]) -> float:
    """The median time of `work` for each argument, after a first call that is not timed."""
    time.sleep(0.3)  # The last library's threads spin for a while.
    work(arguments[0])
    return statistics.median(seconds(functools.partial(work, argument)) for argument in arguments)


def ms(time: float) -> str:
    return f"{time * 1e3:.{1 if time < 0.1 else 0}f} ms"


def at_most(value: float, limit: float) -> str:
    return f"at most {limit:g}, {'met' if value <= limit else 'MISSED'}"


def run_command(*command: object) -> float:
    """Run a process, and give the peak of its own memory in megabytes: mapped files are left out."""
    process, peak = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL), 0.0
    while process.poll() is None:
        with contextlib.suppress(OSError, StopIteration):
            peak = max(peak, memory("RssAnon", process.pid))
        time.sleep(0.005)
    if process.returncode:
        sys.exit(f"{command} failed")
    return peak


def measured_apart(work: Callable[..., float], *arguments: object) -> tuple[float, float]:
    """What `work` returns in a new process, and that process's peak memory in megabytes."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, *arguments).result()


def memory(field: str, process: object = "self") -> float:
    """A figure of Linux's for a process, in megabytes."""
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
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
