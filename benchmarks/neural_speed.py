"""The neural views where users wait: `index --neural` and `search`, each as a whole process."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

import semblant
from benchmarks.common import ROOT, data, scratch, seconds, table, verdict
from semblant_plugins.networks import hub

RELEASE = "6c8775d"
FEW, MANY = 40, 208
SEARCHES = 3
HEADER = ["Work", "Ours", "Peer", "Its time", "Ratio", "Goal"]

_SEMBLANT = (sys.executable, "-m", "semblant_cli")
# It computes only the two vectors, where `index` also fills the default views and writes a store.
_TRANSFORMERS = """
import pathlib, sys, torch, transformers
from PIL import Image

files = sorted(pathlib.Path(sys.argv[1]).iterdir())
for folder in sys.argv[2:]:
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32)
    for start in range(0, len(files), 16):
        images = [Image.open(file).convert("RGB") for file in files[start : start + 16]]
        with torch.inference_mode():
            getattr(model, "get_image_features", model)(**processor(images, return_tensors="pt"))
"""


def run() -> None:
    table(f"Neural views, on {os.cpu_count()} cores", HEADER, rows())


def rows() -> list[list[str]]:
    """In about four minutes on two cores, once the models have been downloaded."""
    extractors = (semblant.Registry().extractors.build(n).fetch() for n in ("dinov2", "siglip"))
    models = [hub.folder(extractor.model, extractor.revision) for extractor in extractors]
    *files, query = np.random.default_rng(0).permutation(sorted(data("corel").glob("*/*")))
    with tempfile.TemporaryDirectory() as temporary:
        few, many = (_copied(files[:n], Path(temporary, str(n))) for n in (FEW, MANY))
        return [first_use(few), *indexing(few, many, models), *searching(many, query)]


def first_use(folder: Path) -> list[str]:
    """With an empty cache of graphs. The hub's files stay where they are."""
    from huggingface_hub import constants

    own = {"XDG_CACHE_HOME": f"{folder}.cache", "HF_HOME": constants.HF_HOME}
    command = (*_SEMBLANT, "index", folder, "--neural", "--store")
    first, second = (_timed(*command, f"{folder}.{n}", settings=own) for n in (1, 2))
    work = f"The first `index --neural`, {FEW} photographs"
    return _row(work, first, second, "The second", 0.33)


def indexing(few: Path, many: Path, models: Sequence[Path]) -> list[list[str]]:
    """The difference between the two runs leaves out each side's start, of which the peer has more."""
    ours, peer = np.transpose(
        [
            (
                _timed(*_SEMBLANT, "index", folder, "--neural", "--store", f"{folder}.store"),
                _timed(sys.executable, "-c", _TRANSFORMERS, folder, *models),
            )
            for folder in (few, many)
        ]
    )
    further = (np.diff(times)[0] / (MANY - FEW) for times in (ours, peer))
    name = "transformers, both models in float32"
    return [
        _row(f"`index --neural`, {MANY} photographs", ours[1], peer[1], name, 3),
        _row("The same, for each further photograph", *further, name, 3),
    ]


def searching(folder: Path, query: Path) -> list[list[str]]:
    """Each version searches the store that it made, and today's also a copy of the release's."""
    release = {"PYTHONPATH": str(installed_release())}
    new, old, copy = (f"{folder}.{name}" for name in ("store", "old", "copy"))
    _timed(*_SEMBLANT, "index", folder, "--neural", "--store", old, settings=release)
    shutil.copytree(old, copy)
    found = []
    for name, arguments in (("words", ("--text", "a red bus")), ("an outside picture", (query,))):
        command = (*_SEMBLANT, "search", *arguments, "--store")
        sides = (new, {}), (copy, {}), (old, release)
        times = [[_timed(*command, s, settings=own) for s, own in sides] for _ in range(SEARCHES)]
        ours, float32, peer = map(statistics.median, zip(*times, strict=True))
        found += [
            _row(f"`search` by {name}, {MANY} photographs", ours, peer, RELEASE, 4),
            _row("The same, in the release's store, so in float32", float32, peer, RELEASE, 4),
        ]
    return found


def installed_release() -> Path:
    """A folder for PYTHONPATH. The release's dependencies are today's."""
    target = scratch() / f"release-{RELEASE}"
    if not target.exists():
        with tempfile.TemporaryDirectory() as temporary:
            archive = Path(temporary, "semblant.tar.gz")
            _timed("git", "-C", ROOT, "archive", "--prefix=semblant/", "-o", archive, RELEASE)
            _timed(sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, archive)
    return target


def _copied(files: Sequence[Path], folder: Path) -> Path:
    folder.mkdir()
    for file in files:
        shutil.copy(file, folder / f"{file.parent.name}-{file.name}")
    return folder


def _timed(*command: object, settings: Mapping[str, str] = {}) -> float:
    def work() -> None:
        done = subprocess.run(
            list(map(str, command)), env={**os.environ, **settings}, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stderr}")

    return seconds(work)


def _row(work: str, ours: float, theirs: float, peer: str, goal: float) -> list[str]:
    ratio = theirs / ours
    return [work, f"{ours:.2f} s", peer, f"{theirs:.2f} s", f"{ratio:.2f}", verdict(ratio, goal)]
