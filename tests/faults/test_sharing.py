"""Several processes and threads on one store, whose map has to grow under them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import DEFAULT, Mock

import lmdb
import pytest

import pictures
import semblant
from faults import victims
from faults.victims import VIEWS, outcome
from pictures import picture
from semblant.indexing import writer
from semblant_lmdb import environment, mounts
from semblant_lmdb.store import LmdbStore


@pytest.fixture(autouse=True)
def small_map(monkeypatch):
    monkeypatch.setattr(environment, "INITIAL_MAP_SIZE", 1 << 15)


def look(collection):
    """Whatever moment a reader sees, every item in it has all its models."""
    info = collection.info()
    assert {view["images"] for view in info.views} <= {info.images}
    if info.images:
        assert len(collection.search(picture(size=(24, 24)), views=VIEWS, k=99)) >= info.images


@pytest.mark.slow
def test_two_writers_beside_readers_a_check_and_a_backup(start, tmp_path, registry):
    folder = pictures.fill(tmp_path / "photos", each=8)
    writers = [start(victims.index, "store", folder) for _ in range(2)]
    with semblant.open("store", create=True, registry=registry) as collection:

        def while_they_write(work):
            turn = 0
            while not done.is_set() or not turn:
                work(turn := turn + 1)

        def verify(turn):
            assert collection.upkeep.check().sound
            with semblant.open(
                collection.upkeep.backup(f"copy {turn}").store, registry=registry
            ) as copy:
                assert copy.upkeep.check().sound

        done = threading.Event()
        with ThreadPoolExecutor(2) as pool:
            readers = [
                pool.submit(while_they_write, w) for w in (lambda _: look(collection), verify)
            ]
            for process in writers:
                process.join()
            done.set()
        assert [reader.result() for reader in readers] == [None, None]
        assert [process.exitcode for process in writers] == [0, 0]
        assert collection.index(refresh=True, jobs=1).unchanged == 24
        with semblant.open(":memory:", registry=registry) as alone:
            alone.index(folder, views=VIEWS, jobs=1)
            assert outcome(collection) == outcome(alone)


def test_writers_of_nested_folders_make_no_second_item(empty, photos):
    def meanwhile(task, done, total):
        if done == 1:
            empty.index(photos, jobs=1)

    empty.index(photos / "brick", views=VIEWS, jobs=1, progress=meanwhile)
    assert (len(empty), empty.index(jobs=1).unchanged, empty.upkeep.check().faults) == (12, 12, [])


@pytest.mark.parametrize(
    "other",
    [lambda c: c.remove("photos"), lambda c: c.index(max_side=20, jobs=1)],
    ids=["folder", "size"],
)
def test_a_run_that_another_has_overtaken_stops_and_spoils_nothing(
    other, empty, photos, monkeypatch
):
    monkeypatch.setattr(writer, "_COMMIT_SECONDS", float("inf"))
    with pytest.raises(semblant.StoreError, match="another run has"):
        empty.index(
            photos, views=VIEWS, jobs=1, progress=lambda _, done, __: done == 1 and other(empty)
        )
    assert empty.upkeep.check().faults == []


def test_threads_open_write_and_read_at_once(registry):
    def work(name):
        with semblant.open("store", create=True, registry=registry) as collection:
            for seed in range(4):
                collection.add([(f"{name} {seed}", picture(name, seed, (24, 24)))], views=VIEWS)
                look(collection)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, pictures.CLASSES))
    with semblant.open("store", registry=registry) as collection:
        assert (len(collection), collection.upkeep.check().faults) == (12, [])


def test_the_map_grows_only_after_a_reader_is_done(tmp_path):
    connection, full = LmdbStore().connect(tmp_path), threading.Event()
    connection.write(lambda t: t.put("small", b"as it was"))

    def overfill(transaction):
        try:
            transaction.put("large", bytes(1 << 20))
        finally:
            full.set()

    with ThreadPoolExecutor(1) as pool:
        with connection.read() as snapshot:
            value, writing = snapshot.get("small"), pool.submit(connection.write, overfill)
            full.wait()
            # A write from inside a read, as by a progress callback, must not wait for the other.
            connection.write(lambda t: t.put("meanwhile", b""))
            assert (value, writing.done()) == (b"as it was", False)
        writing.result()
    with connection.read() as snapshot:
        assert list(snapshot.keys("")) == ["large", "meanwhile", "small"]
    connection.close()


def test_opening_outlasts_another_process_s_growing(monkeypatch, registry):
    """The moment is too short to hit on purpose, so LMDB's answer to it is put in by hand."""
    opening = Mock(wraps=lmdb.open, side_effect=[lmdb.MapResizedError("grown"), DEFAULT])
    monkeypatch.setattr(lmdb, "open", opening)
    with semblant.open("store", create=True, registry=registry) as collection:
        assert (len(collection), opening.call_count) == (0, 2)


@pytest.mark.slow
def test_a_killed_reader_does_not_make_the_file_grow(empty, start):
    start(victims.read_until_killed, empty.path).join()
    for _ in range(30):
        empty.records.put("shelf", "name", "x" * 100_000)
    assert (empty.path / "data.mdb").stat().st_size < 10 * 100_000


@pytest.mark.slow
def test_a_forked_child_is_refused_and_does_its_parent_no_harm(empty, start, forks):
    told, sent = forks.Pipe(duplex=False)
    start(victims.use_after_fork, empty.path, sent).join()
    sent.close()
    assert ["spawn" in told.recv(), "spawn" in told.recv(), told.recv()] == [True, True, 0]


@pytest.mark.parametrize(
    ("folder", "kind"),
    [
        ("my share/a", "nfs4"),
        ("cloud", "fuse.rclone"),
        ("my share/local/a", None),
        ("my shares", None),
    ],
)
def test_a_network_file_system_is_warned_of(folder, kind, tmp_path, monkeypatch, caplog):
    table = tmp_path / "mounts"
    table.write_text(
        "/dev/sda / ext4 rw 0 0\n"
        f"nas:/export {tmp_path}/my\\040share nfs4 rw 0 0\n"
        f"/dev/sdb {tmp_path}/my\\040share/local xfs rw 0 0\n"
        f"remote: {tmp_path}/cloud fuse.rclone rw 0 0\n"
    )
    monkeypatch.setattr(mounts, "MOUNT_TABLE", table)
    semblant.open(folder, create=True).close()
    assert [f"({kind})" in m and "--store" in m for m in caplog.messages] == [True] * bool(kind)
