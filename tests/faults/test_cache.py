"""A search cache that is damaged, or cannot be read or written, changes no hit."""

import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import semblant
from semblant.storage import cache_folder
from semblant_approximate import one_view, stage

VECTORS = np.random.default_rng(0).normal(size=(600, 8))
CACHE = Path("large", cache_folder.FOLDER)


def hits(collection=None):
    if collection is None:
        with semblant.open("large") as opened:
            return hits(opened)
    return [collection.search_each(vectors=VECTORS[::9], exact=exact) for exact in (True, False)]


@pytest.fixture
def expected(monkeypatch):
    monkeypatch.setattr(stage, "LARGE", 100)
    monkeypatch.setattr(stage, "VERY_LARGE", 500)
    monkeypatch.setattr(one_view, "_TRAINING_QUERIES", 100)
    with semblant.open("large", create=True) as collection:
        collection.add_vectors("mine", list(map(str, range(600))), VECTORS)
        hits(collection)  # The exact search asks for its own files.
        collection.prepare()
    return hits()


def prepare():
    with semblant.open("large") as collection:
        collection.prepare()
        return hits(collection)


def contents():
    return {path.name: path.read_bytes() for path in CACHE.iterdir()}


def flip(kind, share):
    [path] = CACHE.glob(f"*-{kind}-*")
    data = bytearray(path.read_bytes())
    data[int(share * (len(data) - 1))] ^= 0x80
    with path.open("r+b") as file:
        file.write(data)


def denied(*_, **__):
    """In place of permissions, which do not bind root."""
    raise PermissionError(errno.EACCES, "Permission denied")


@pytest.mark.parametrize("kind", ["columns", "segment", "state", "part"])
@pytest.mark.parametrize(
    "share", [0.3, *(pytest.param(end, marks=pytest.mark.slow) for end in (0, 1))]
)
def test_a_flipped_bit_is_reported_by_check_and_rebuilt_by_a_write(kind, share, expected):
    before = contents()
    flip(kind, share)
    with semblant.open("large") as collection:
        checkup = collection.upkeep.check()
    assert [(f.severity, f.part) for f in checkup.faults] == [("warning", "search cache")]
    assert hits()[0] == expected[0]
    assert prepare() == expected
    assert contents() == before


def test_check_makes_an_open_collection_let_go_of_a_damaged_file(expected):
    before = contents()
    with semblant.open("large") as collection:
        hits(collection)
        flip("segment", 0.3)
        assert len(collection.upkeep.check().faults) == 1
        assert (hits(collection), collection.upkeep.check().faults) == (expected, [])
        collection.prepare()
    assert contents() == before


def test_a_read_only_store_s_damaged_cache_is_passed_over(expected, monkeypatch):
    flip("segment", 0.3)
    before = contents()
    monkeypatch.setattr(os, "access", lambda path, mode: "large" not in Path(path).parts)
    assert (hits(), contents()) == (expected, before)


def test_a_cache_that_can_be_neither_read_nor_written_is_passed_over(expected, monkeypatch, caplog):
    def unless_in_cache(method):
        return lambda path, *a, **k: (denied if "cache" in path.parts else method)(path, *a, **k)

    for name in ("open", "mkdir", "unlink"):
        monkeypatch.setattr(Path, name, unless_in_cache(getattr(Path, name)))
    assert prepare() == expected
    assert sum("Permission denied" in message for message in caplog.messages) == 1


def test_a_file_in_the_folder_s_place_is_passed_over(expected):
    shutil.rmtree(CACHE)
    CACHE.write_text("mine")
    assert (prepare(), CACHE.read_text()) == (expected, "mine")


def test_abandoned_drafts_and_files_without_a_checksum_go(expected):
    before = contents()
    [segment] = CACHE.glob("*-segment-*")
    segment.rename(segment.with_suffix(""))
    (CACHE / ".unfinished-0123abcd").mkdir()
    (CACHE / ".unfinished-0123abcd/half").touch()
    assert (prepare(), contents()) == (expected, before)
