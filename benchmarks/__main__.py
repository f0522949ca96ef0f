"""Run all benchmarks, or those named: `python -m benchmarks [NAME...]`."""

import os
import subprocess
import sys

import numpy  # noqa: F401  It loads the BLAS that threadpoolctl is asked about.
import threadpoolctl

from benchmarks.common import scratch

ONE_THREAD = (
    "likelihood",
    "studies",
    "fusion",
    "fusion_rules",
    "parts",
    "sources",
    "copies",
    "classes",
    "curation",
    "neural",
    "leading",
    "objects",
    "ocr",
    "datasets",
    "growth",
    "size",
    "indexing",
    "cluster",
    "maps",
    "adaptive",
    "videos",
)
ALL_THREADS = (
    "large_copies",
    "neural_speed",
    "million",
    "scaling",
    "everything",
    "filters",
    "processes",
    "defaults",
    "sources_at_scale",
    "web",
    "clients",
    "participants",
    "headlines",
)
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def main(names: list[str]) -> None:
    known = (*ONE_THREAD, *ALL_THREADS)
    if unknown := set(names) - set(known):
        sys.exit(f"there is no benchmark {', '.join(unknown)}; choose from {', '.join(known)}")
    # faiss brings an old OpenBLAS, which takes a newer processor for a Pentium 4 unless it is told.
    found = threadpoolctl.ThreadpoolController().select(internal_api="openblas").info()
    kernels = {"OPENBLAS_CORETYPE": found[0]["architecture"]} if found else {}
    for name in names or known:
        # A process for each, as threads are set when NumPy is loaded: the same for us and each peer.
        threads = dict.fromkeys(_THREAD_SETTINGS, str(1 if name in ONE_THREAD else os.cpu_count()))
        subprocess.run(
            [sys.executable, "-c", f"from benchmarks import {name}; {name}.run()"],
            env=os.environ
            | threads
            | kernels
            | {"SEMBLANT_SCRATCH": str(scratch()), "PYTHONDONTWRITEBYTECODE": ""},
            check=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:])
