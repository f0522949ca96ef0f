from concurrent.futures import ThreadPoolExecutor

import pytest

import semblant


def test_a_record_outlives_its_collection_object(tmp_path, registry):
    value = {"groups": [[1, 2], []], "name": "Zoë"}
    with semblant.open(tmp_path / "store", create=True, registry=registry) as collection:
        assert collection.records.get("notes", "a") is None
        collection.records.put("notes", "a", value)
    with semblant.open(tmp_path / "store", registry=registry) as collection:
        assert collection.records.get("notes", "a") == value


def test_a_namespace_lists_only_its_own_records_whatever_their_names(empty):
    names = ["", "a/b", "x" * 5000, "\udcff"]
    for name in reversed(names):
        empty.records.put("notes", name, {"length": len(name)})
    empty.records.put("notes/a", "b", 1)
    assert list(empty.records.list("notes").items()) == [(n, {"length": len(n)}) for n in names]
    assert empty.records.list(shelf="other") == {}


def test_remove_takes_one_record_or_a_namespace(empty):
    for namespace, name in ["aa", "ab", "ba"]:
        empty.records.put(namespace, name, 0)
    empty.records.remove("a", "a")
    empty.records.remove("a", "never there")
    assert empty.records.list("a") == {"b": 0}
    empty.records.remove("a")
    assert (empty.records.list("a"), empty.records.list("b")) == ({}, {"a": 0})


def test_updates_at_once_lose_none(empty):
    def count(_):
        return empty.records.update("counts", "n", lambda value: (value or 0) + 1)

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(count, range(100))) == list(range(1, 101))


def test_an_update_that_raises_changes_nothing(empty):
    empty.records.put("counts", "n", 1)
    with pytest.raises(ZeroDivisionError):
        empty.records.update("counts", "n", lambda value: value / 0)
    assert empty.records.get("counts", "n") == 1


@pytest.mark.parametrize("value", [{1, 2}, float("nan"), b"bytes"])
def test_what_is_not_json_is_refused(empty, value):
    with pytest.raises(semblant.InputError, match="'a' is not JSON"):
        empty.records.put("notes", "a", value)
    assert empty.records.list("notes") == {}
