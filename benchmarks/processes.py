"""`semblant search` as a whole process, against the imports that any such program needs."""

import subprocess
import sys

import numpy as np

from benchmarks.common import PROGRAM, at_most, data, indexed, ms, seconds, table

IMPORTS = "import numpy, PIL.Image, lmdb, typer"
ROUNDS = 15


def run() -> None:
    with indexed("corel-plain", data("corel")) as corel:
        search = [PROGRAM, "search", "--store", corel.path]
    inside = sorted(data("corel").glob("*/*"))[::50]
    outside = sorted(data("ratings/animals/images").iterdir())
    paths = ["--format", "paths"]

    def commands(n: int) -> dict[str, list]:
        return {
            "Peer: importing NumPy, Pillow, lmdb and Typer": [sys.executable, "-c", IMPORTS],
            "An indexed picture, `--format paths`": [*search, inside[n], *paths],
            "The same, as a table": [*search, inside[n]],
            "An outside picture, `--no-trace`": [*search, outside[n], *paths, "--no-trace"],
            "The same, traced": [*search, outside[n], *paths],
        }

    def time(command: list) -> float:
        return seconds(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))

    # In turn, and after one round that is not counted.
    medians = np.median([[*map(time, commands(n).values())] for n in range(ROUNDS + 1)][1:], axis=0)
    rows = [
        [name, ms(own), f"{own / medians[0]:.2f}", at_most(own / medians[0], 2.5) if n == 1 else ""]
        for n, (name, own) in enumerate(zip(commands(0), medians, strict=True))
    ]
    table("A whole process, 1,000 images", ["Work", "Time", "Against the peer", "Goal"], rows)
