"""Nothing in a stranger's store, or beside it, is run."""

import json
import mmap
import os
import pickle
import subprocess
import sys
from pathlib import Path

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_st

import semblant
from pictures import picture
from semblant.storage import codec

COLOUR = "yuv/histogram"
TRAP = "open('ran', 'w').close()"


class Pickled:
    def __reduce__(self):
        return exec, (TRAP,)


@pytest.fixture
def theirs(empty, photos):
    empty.index(photos, views=COLOUR, jobs=1)
    yield empty
    assert not list(Path().rglob("ran"))


def rewrite(collection, part, change):
    def run(transaction):
        key = next(key for key in transaction.keys("") if part in key)
        transaction.put(key, change(transaction.get(key)))

    collection._workspace.connection.write(run)


def value_of(header, body):
    encoded = json.dumps(header).encode()
    return len(encoded).to_bytes(4, "little") + encoded + body


@pytest.mark.parametrize(
    "spec",
    [
        f"yuv(stride={TRAP})/histogram",
        '__import__("os").system("touch ran")/histogram',
        "trap:Trap/histogram",
        "trap.Trap/histogram",
        "trap/histogram",
        "yuv/histogram(bins=100000)",
    ],
)
def test_a_spec_can_only_name_what_is_registered(spec, theirs, monkeypatch, tmp_path):
    Path("trap.py").write_text(TRAP)
    monkeypatch.syspath_prepend(tmp_path)

    def respecified(value):
        manifest = json.loads(value)
        manifest["views"][0]["spec"] = spec
        return json.dumps(manifest).encode()

    rewrite(theirs, "manifest", respecified)
    for use in (lambda: theirs.search(picture()), lambda: theirs.index(jobs=1)):
        with pytest.raises(semblant.SpecError):
            use()
    assert [fault.part for fault in theirs.upkeep.check().faults] == [f"view {COLOUR}"]


@pytest.mark.parametrize("kind", ["|O", "O8,i8", "T"])
@pytest.mark.parametrize("part", ["/rows/", "/calibration", "items/"])
def test_an_array_cannot_hold_objects(kind, part, theirs):
    body = pickle.dumps(Pickled()).ljust(128)
    entry = {"type": kind, "shape": [-1], "offset": 0, "size": len(body), "crc": 0}
    rewrite(theirs, part, lambda _: value_of({"#": entry}, body))
    with pytest.raises(semblant.StoreError, match="damaged value"):
        theirs.search(picture())


@pytest.mark.parametrize(
    "change",
    [
        {"cells": lambda cells: cells + 60_000},
        {"cells": lambda cells: -cells.astype(int)},
        {"starts": lambda starts: starts * 9},
        {"starts": lambda starts: starts[[0, 2, 1, *range(3, len(starts))]]},
    ],
)
def test_sparse_indices_cannot_reach_outside_their_arrays(change, theirs):
    def reaching(value):
        columns = dict(codec.unpack(value))
        parts = vars(columns["shares"])
        changed = {name: function(parts[name]) for name, function in change.items()}
        return codec.pack(columns | {"shares": semblant.Sparse(**parts | changed)})

    rewrite(theirs, "/rows/", reaching)
    with pytest.raises(semblant.StoreError, match="do not fit together"):
        theirs.distances()


@pytest.mark.parametrize(("link", "content"), [("lock.mdb", "dear"), ("data.mdb", "")])
def test_a_link_in_a_store_does_not_lead_to_a_write_elsewhere(link, content, theirs):
    store, mine = theirs.upkeep.backup("linked").store, Path("mine").resolve()
    mine.write_text(content)
    (store / "making").touch()
    (store / link).unlink()
    (store / link).symlink_to(mine)
    with pytest.raises(semblant.StoreError, match=link):
        semblant.open(store)
    assert mine.read_text() == content


@pytest.mark.slow
def test_modules_in_the_current_folder_are_not_imported(theirs, photos):
    """By the workers of `index`, or by the process that tries a short data file."""
    for module in ("lmdb", "loky", "numpy", "pickle", "random", "semblant_lmdb", "signal"):
        Path(f"{module}.py").write_text(TRAP)
    short = theirs.upkeep.backup("short").store / "data.mdb"
    os.truncate(short, 3 * mmap.PAGESIZE)
    with pytest.raises(semblant.StoreError, match="cut short"):
        semblant.open("short")
    picture().save(photos / "new.png")
    program = Path(sys.executable).with_name("semblant")
    subprocess.run([program, "index", "--store", "store"], check=True, capture_output=True)
    assert "new.png" in theirs


@hypothesis.given(
    numbers=numpy_st.arrays(
        numpy_st.integer_dtypes() | numpy_st.floating_dtypes() | numpy_st.boolean_dtypes(),
        numpy_st.array_shapes(min_dims=0, min_side=0),
    ),
    text=st.lists(st.text(st.characters(exclude_categories=["Cs"])) | st.just("\udcff")),
)
def test_any_numbers_and_text_come_back_as_they_were(numbers, text):
    columns = {"numbers": numbers, "text": np.array(text, dtype=object)}
    found = codec.unpack(codec.pack(columns), verify=True)
    np.testing.assert_array_equal(found["numbers"], numbers)
    assert (found["numbers"].shape, found["text"].tolist()) == (numbers.shape, text)
