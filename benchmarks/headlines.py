"""The README's figures, on parts of the sets that are small enough to be run often."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import semblant
from benchmarks import derived, indexing, neural, parts, sources
from benchmarks.common import data, indexed, table
from benchmarks.fusion import WHOLE, mean_precision
from benchmarks.neural import PEERS

CROPS = 50


def run() -> None:
    folders = {
        "Textures (Brodatz)": part_of("brodatz", _files("brodatz", classes=4)),
        "Objects (COIL)": part_of("coil", _files("coil", classes=4)),
        "Photographs (Corel)": part_of("corel", _files("corel")[::4]),
        "Grey scenes": part_of("scenes", sorted(data("sorts/scenes/images").iterdir())[::3]),
    }
    rows = [[f"{name}, mAP", *precision(folder)] for name, folder in folders.items()]
    rows += [[f"Crops of {name}", *crops(folders[name])] for name in [*folders][2:]]
    rows.append(["Photographs of covers", *covers()])
    rows.append(["Animals, r with people's ratings", *ratings()])
    header = ["Measure", "Items", "No model", "`--neural`", *PEERS, "The better, treated as we are"]
    table("Headlines", header, rows)
    ours, peer = indexing.rate_on_corel(2), indexing.peers_rate_on_corel()
    table("Images of corel indexed a second", ["No model", "DINOv2"], [[ours, peer]])


def part_of(name: str, files: Iterable[Path]) -> Path:
    def make(folder: Path) -> None:
        for file in files:
            # A scene's category is in its file's name.
            kind = file.name.partition("_")[0] if name == "scenes" else file.parent.name
            (folder / kind).mkdir(exist_ok=True)
            shutil.copyfile(file, folder / kind / file.name)

    return derived.made(f"part-of-{name}", make)


def precision(folder: Path) -> list:
    """The peers are treated as we are by our re-ranking."""
    with indexed(folder.name, folder, neural=True) as found:
        ours = [mean_precision(found, views) for views in (WHOLE, ())]
        plain, reranked = (
            [mean_precision(found, [view], rerank=rerank) for view in PEERS.values()]
            for rerank in (False, True)
        )
        return [len(found), *ours, *plain, max(reranked)]


def crops(folder: Path) -> list:
    truth = dict([*parts.truth_of(derived.crops_of(folder.name, folder)).items()][:CROPS])
    with indexed(f"{folder.name}-plain", folder) as plain:
        ours = plain.search_each(list(truth), part=True)
    with indexed(folder.name, folder, neural=True) as both:
        found = [ours, both.search_each(list(truth), part=True)]
        found += [both.search_each(list(truth), views=view) for view in PEERS.values()]
        return [len(both), *(parts.share_first(own, truth) for own in found), ""]


def covers() -> list:
    sightings, folder = sources.photographed("covers")[::4], data("sightings/covers/collection")
    photos = [sighting.photo for sighting in sightings]
    with indexed("covers-plain", folder) as plain:
        ours = plain.search_each(photos)
    with indexed("covers", folder, neural=True) as both:
        found = [ours, both.search_each(photos)]
        found += [both.search_each(photos, views=view) for view in PEERS.values()]
        return [len(both), *(sources.share_first(sightings, own) for own in found), ""]


def ratings() -> list:
    """Among held-out pictures. The peers are treated as we are by our learning."""
    with indexed("animals", data("ratings/animals/images"), neural=True) as animals:
        animals.studies.read(data("ratings/animals/dissimilarity.csv"), "rated")
        ours = [
            neural.held_out(animals, views)[1] for views in (WHOLE, WHOLE + semblant.NEURAL_VIEWS)
        ]
        plain, learned = zip(*(neural.held_out(animals, v) for v in PEERS.values()), strict=True)
        animals.remove(views="people")
        return [len(animals), *ours, *plain, max(learned)]


def _files(name: str, classes: int = 1) -> list[Path]:
    """Those of every so many classes."""
    return [
        file for kind in sorted(data(name).glob("*/"))[::classes] for file in sorted(kind.iterdir())
    ]
