"""Where the data is, and how results are timed and printed."""

import contextlib
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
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


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def verdict(value: float, goal: float) -> str:
    return f"{goal:g}, {'met' if value >= goal else 'MISSED'}"


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """As Markdown, ready for the docs."""
    lines = [header, ["---"] * len(header), *rows]
    print(f"\n## {title}\n")
    for line in lines:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in line)
        print(f"| {' | '.join(cells)} |", flush=True)
