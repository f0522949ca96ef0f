"""A store that is changed while a plugin is absent ends as it would have with the plugin."""

import lzma
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image, ImageEnhance

import semblant
from storage.format_1 import make as format_1
from storage.format_2 import make as format_2


def changes(collection):
    """Each kind of change, to pictures that have judgements and verdicts."""
    os.rename("photos/red/0.ppm", "photos/renamed.ppm")
    format_1.picture("green", 7).save("photos/lost.ppm")
    yield
    os.rename("photos/lost.ppm", "photos/found.ppm")
    shutil.copy("photos/green/1.ppm", "original")
    with Image.open("original") as image:
        ImageEnhance.Brightness(image).enhance(1.1).save("photos/green/1.ppm")
    os.rename("photos/red/1.ppm", "away")
    shutil.copy("photos/blue/0.ppm", "photos/twin.ppm")
    yield
    os.remove("photos/blue/0.ppm")
    collection.remove("red/2.ppm"), os.remove("photos/red/2.ppm")
    yield
    os.rename("away", "photos/back.ppm"), os.rename("original", "photos/original.ppm")
    format_2.write(format_2.picture("blue", 2), Path("photos/gone before.ppm"))
    yield


def outcomes(make, folder, monkeypatch, *, is_migrated, writer, reader):
    (folder / "store").mkdir(parents=True)
    monkeypatch.chdir(folder)
    Path("store/data.mdb").write_bytes(lzma.decompress(make.DATA.read_bytes()))
    make.write_photos(Path("photos"))
    with (
        semblant.open("store", registry=writer) as written,
        semblant.open("store", registry=reader) as read,
    ):
        if is_migrated:
            read.verdicts.add(["red/2.ppm", "green/1.ppm"])
        for _ in changes(written):
            written.index("photos", jobs=1)
            assert read.upkeep.check().sound
            studies = {row["name"]: read.studies.get(row["name"]) for row in read.studies.list()}
            yield (
                {n: (s.records(), s.numbers.tolist()) for n, s in studies.items()},
                read.verdicts.list(),
            )


@pytest.mark.parametrize(
    ("make", "is_migrated"),
    [
        (format_1, False),
        pytest.param(format_1, True, marks=pytest.mark.slow),
        pytest.param(format_2, False, marks=pytest.mark.slow),
        pytest.param(format_2, True, marks=pytest.mark.slow),
    ],
)
def test_studies_and_verdicts_lose_nothing(make, is_migrated, registry, tmp_path, monkeypatch):
    without = semblant.Registry(disabled=["studies", "duplicates"])
    present, absent = (
        list(
            outcomes(
                make,
                tmp_path / name,
                monkeypatch,
                is_migrated=is_migrated,
                writer=writer,
                reader=registry,
            )
        )
        for name, writer in (("with", registry), ("without", without))
    )
    assert absent == present
    studies, verdicts = absent[-1]
    records, numbers = studies["pilot"]
    items = dict.fromkeys(item for _, item, _ in records)
    assert {"renamed.ppm", "found.ppm", "back.ppm", "original.ppm", "twin.ppm"} <= items.keys()
    assert ("red/2.ppm" in items, numbers.count(-1)) == (True, 1)
    other = "back.ppm" if make is format_1 else "original.ppm"
    assert {"renamed.ppm", other} in map(set, verdicts)
