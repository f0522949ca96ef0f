"""Run all benchmarks, or those named: `python -m benchmarks [NAME...]`."""

import importlib
import os
import sys

NAMES = ("likelihood", "studies", "fusion", "parts", "copies", "neural", "growth")


def main(names: list[str]) -> None:
    if unknown := set(names) - set(NAMES):
        sys.exit(f"there is no benchmark {', '.join(unknown)}; choose from {', '.join(NAMES)}")
    # One thread for us and for each peer, set before NumPy is loaded.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    for name in names or NAMES:
        importlib.import_module(f"benchmarks.{name}").run()


if __name__ == "__main__":
    main(sys.argv[1:])
