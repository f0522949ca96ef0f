import lmdb
import pytest

import semblant
from semblant_lmdb import environment
from semblant_lmdb.store import LmdbStore


@pytest.fixture
def connection(tmp_path):
    connection = LmdbStore().connect(tmp_path)
    yield connection
    connection.close()


def test_keys_come_in_order_by_prefix(connection):
    connection.write(lambda t: [t.put(key, b"x") for key in ("b/2", "a/1", "b/1", "c")])
    with connection.read() as snapshot:
        assert (list(snapshot.keys("b/")), list(snapshot.keys("z")), snapshot.get("b")) == (
            ["b/1", "b/2"],
            [],
            None,
        )


def test_a_failed_write_changes_nothing(connection):
    with pytest.raises(ZeroDivisionError):
        connection.write(lambda t: t.put("a", b"x") or 1 / 0)
    with connection.read() as snapshot:
        assert snapshot.get("a") is None


def test_a_snapshot_does_not_see_later_writes(connection):
    with connection.read() as snapshot:
        connection.write(lambda t: t.put("a", b"x"))
        assert snapshot.get("a") is None


def test_a_full_map_grows(tmp_path, monkeypatch):
    monkeypatch.setattr(environment, "INITIAL_MAP_SIZE", 1 << 16)
    connection = LmdbStore().connect(tmp_path)
    connection.write(lambda t: t.put("large", bytes(3 << 20)))
    with connection.read() as snapshot:
        assert len(snapshot.get("large")) == 3 << 20
    connection.close()


def test_a_store_can_be_opened_twice_in_a_process(collection):
    with semblant.open(collection.path) as again:
        again.remove("brick")
    assert len(collection) == 8
    with pytest.raises(semblant.StoreError, match="closed"):
        len(again)


def test_the_file_format_does_not_follow_the_environment(tmp_path, collection):
    collection.close()
    with lmdb.open(str(collection.path), readonly=True) as opened:
        assert opened.lib_version()[:2] == (0, 9)


def test_opening_never_creates(tmp_path):
    (tmp_path / "vacant").mkdir()
    for name in ("missing", "vacant"):
        with pytest.raises(semblant.StoreError, match=f"there is no store at {tmp_path / name}"):
            semblant.open(name)
    assert [path.name for path in tmp_path.rglob("*")] == ["vacant"]


def test_a_folder_of_something_else_does_not_become_a_store(photos):
    with pytest.raises(semblant.StoreError, match="holds something else"):
        semblant.open(photos, create=True)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [(b"manifest", b'{"format": 99}', "has format 99"), (b"theirs", b"", "not a Semblant store")],
)
def test_a_store_that_is_not_ours_to_read(key, value, message):
    with lmdb.open("other") as opened, opened.begin(write=True) as transaction:
        transaction.put(key, value)
    with pytest.raises(semblant.StoreError, match=message):
        semblant.open("other")


def test_the_map_grows_for_what_a_hook_writes(tmp_path, monkeypatch):
    class Padding:
        @semblant.hookimpl
        def before_commit(self, snapshot):
            snapshot.records("padding")["text"] = "x" * (1 << 18)

    monkeypatch.setattr(environment, "INITIAL_MAP_SIZE", 1 << 16)
    with semblant.open(tmp_path, create=True, registry=semblant.Registry([Padding()])) as padded:
        padded.add_vectors("mine", ["a"], [[1, 2]])
        with padded.snapshot() as snapshot:
            assert len(snapshot.records("padding")["text"]) == 1 << 18
