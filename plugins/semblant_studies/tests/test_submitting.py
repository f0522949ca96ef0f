"""A submission is appended to its study, and gives what adding it would."""

import shutil
from unittest.mock import Mock

import pytest

import pictures
import semblant
from semblant import Study, TableError
from semblant.storage.memory import MemoryConnection

SORT = {"brick/0.png": "a", "grass/0.png": "b", "water/0.png": "b"}


def test_submitting_equals_adding_while_pictures_come_change_and_go(collection, photos, tmp_path):
    studies, wall = collection.studies, photos / "brick/0.png"
    original = shutil.copy(wall, tmp_path)
    steps = [
        (lambda: None, {}),
        (lambda: None, {"grass/1.png": "a", "later.png": "c", "Aunt": "c"}),
        (lambda: pictures.save(pictures.picture("brick", 0).convert("L"), wall), {"aunt": "a"}),
        (lambda: shutil.copy(original, photos / "original.png"), {"original.png": "c"}),
        (lambda: pictures.save(pictures.poster(1), photos / "later.png"), {"later.png": "a"}),
        ((photos / "water/0.png").unlink, {}),
        (lambda: pictures.save(pictures.poster(2), photos / "water/0.png"), {}),
    ]
    for n, (change, more) in enumerate(steps):
        change()
        collection.index(jobs=1)
        sorts, told = {f"s{n}": SORT | more}, {f"s{n}": {"AGE" if n else "age": n}}
        studies.add(Study.of_sorts(sorts, "added").with_attributes(told))
        studies.submit(Study.of_sorts(sorts, "submitted").with_attributes(told), str(n))
        assert studies.get("submitted").rows() == studies.get("added").rows()
    assert ("s1", "original.png", "a") in studies.get("submitted").records()
    assert ("s2", "brick/0.png", "a") in studies.get("submitted").records()
    with pytest.raises(TableError, match="holds sorts"):
        studies.submit(Study.of("submitted", "triplets", [("ann", *SORT)]), "k")


def test_a_submission_reads_and_writes_no_more_after_many(registry, monkeypatch):
    write, seen = MemoryConnection.write, []

    def watched(connection, change):
        return write(connection, lambda held: seen.append(Mock(wraps=held)) or change(seen[-1]))

    monkeypatch.setattr(MemoryConnection, "write", watched)
    with semblant.open(":memory:", registry=registry) as collection:
        for n in range(100, 140):
            collection.studies.submit(Study.of_sorts({f"s{n}": SORT}, "pilot"), str(n))
    early, late = seen[-28], seen[-1]
    assert len(early.mock_calls) == len(late.mock_calls)
    written = [sum(len(call.args[1]) for call in each.put.mock_calls) for each in (early, late)]
    assert 0 < written[1] == pytest.approx(written[0], abs=32)


def test_a_study_that_lacks_a_submission_is_damaged(empty):
    for name in "abc":
        empty.studies.submit(Study.of_sorts({name: SORT}, "pilot"), name)
    empty.write(lambda snapshot: snapshot.arrays("studies/appended/pilot").pop("1"))
    assert [fault.part for fault in empty.upkeep.check().faults] == ["study pilot"]
    empty.studies.remove("pilot")
    assert empty.studies.submit(Study.of_sorts({"b": SORT}, "pilot"), "c") == "b"
