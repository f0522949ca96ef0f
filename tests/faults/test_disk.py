"""A full disk, and a data file that a broken copy or a bad sector has spoilt."""

import mmap
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import lmdb
import pytest

import semblant
from faults import victims
from faults.victims import VIEWS, outcome
from semblant_lmdb.store import LmdbStore

PAGE = mmap.PAGESIZE


@pytest.fixture
def whole(empty, photos):
    empty.index(photos, views=VIEWS, jobs=1)
    return empty


@pytest.fixture
def on_a_full_disk(start, forks):
    def run(limit, function, *arguments):
        errors, sent = forks.Pipe(duplex=False)
        process = start(victims.with_file_size, limit, sent, function, *arguments)
        process.join()
        assert (process.exitcode, errors.poll()) == (0, True)
        return errors.recv()

    return run


@pytest.mark.parametrize("share", [0, 0.6, 0.9])
@pytest.mark.slow
def test_a_full_disk_is_a_clear_error_that_keeps_earlier_commits(
    share, whole, photos, start, on_a_full_disk, registry
):
    start(victims.index, "roomy", photos).join()
    limit = int(share * Path("roomy/data.mdb").stat().st_size)
    error = on_a_full_disk(limit, victims.index, "cramped", photos)
    assert isinstance(error, semblant.StoreError)
    assert "free space" in str(error)
    with semblant.open("cramped", registry=registry) as collection:
        assert (collection.upkeep.check().faults, len(collection) > 0) == ([], share > 0)
        kept = len(collection)
        assert collection.index(photos, views=VIEWS, refresh=True, jobs=1).unchanged == kept
        assert outcome(collection) == outcome(whole)


@pytest.mark.slow
def test_a_backup_to_a_full_disk_leaves_nothing(whole, on_a_full_disk):
    size = whole.upkeep.backup("roomy").size
    error = on_a_full_disk(size // 3, victims.backup, whole.path, "backups/copy")
    assert ("no backup was made" in str(error), os.listdir("backups")) == (True, [])


@pytest.mark.slow
def test_a_result_that_cannot_be_written_is_one_line(whole):
    script = (
        f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, (10, 10))\n"
        "from semblant_cli import app; app.main()"
    )
    with open("info.txt", "w") as output:
        command = [sys.executable, "-B", "-c", script, "info", "--store", whole.path]
        run = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
    [line] = run.stderr.splitlines()
    assert (run.returncode, line.startswith("error: cannot write the result")) == (1, True)


@pytest.mark.parametrize(
    "pages",
    [0, 0.01, 2.5, -0.01, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 5, -3, -1))],
)
def test_a_data_file_cut_short_is_a_clear_error(pages, whole):
    data = whole.upkeep.backup("copy").store / "data.mdb"
    size = int(pages * PAGE) % data.stat().st_size
    os.truncate(data, size)
    for create in (False, True)[: 1 + (pages == 0)]:
        with pytest.raises(semblant.StoreError, match=r"(cut short|damaged).*restore a backup"):
            semblant.open("copy", create=create)
    assert data.stat().st_size == size


def test_a_data_file_that_is_lost_is_not_replaced_by_an_empty_one(whole):
    whole.close()
    (whole.path / "data.mdb").unlink()
    with pytest.raises(semblant.StoreError, match="missing"):
        semblant.open(whole.path, create=True)


def test_a_sound_file_that_ends_before_its_free_pages_is_not_refused(tmp_path):
    connection = LmdbStore().connect(tmp_path)
    for value in (b"a", b"b", b"c", b"d"):
        connection.write(lambda t, value=value: t.put("kept", value))
    connection.write(lambda t: (t.put("passing", bytes(99 * PAGE)), t.delete("passing")))
    connection.close()
    with lmdb.open(str(tmp_path), readonly=True) as opened:
        assert (tmp_path / "data.mdb").stat().st_size < opened.info()["last_pgno"] * PAGE
    connection = LmdbStore().connect(tmp_path)
    with connection.read() as snapshot:
        assert snapshot.get("kept") == b"d"
    assert connection.verify() == []
    connection.close()


@pytest.mark.parametrize("filler", [b"\0", b"\xff"])
def test_a_spoilt_page_is_found_or_was_not_in_use(filler, whole, registry):
    data = (whole.upkeep.backup("copy").store / "data.mdb").read_bytes()
    expected, found = outcome(whole), 0
    for at in range(2 * PAGE, len(data), PAGE):
        Path("copy/data.mdb").write_bytes(data[:at] + filler * PAGE + data[at + PAGE :])
        try:
            with semblant.open("copy", registry=registry) as collection:
                if collection.upkeep.check().sound:
                    assert outcome(collection) == expected
                    continue
        except semblant.StoreError:
            pass
        found += 1
    assert found > len(data) / PAGE / 2


def test_a_read_only_store_can_be_searched_checked_and_copied(whole, monkeypatch, registry):
    expected = outcome(whole)
    os.mkdir("disc")
    shutil.copy(whole.upkeep.backup("copy").store / "data.mdb", "disc")
    # Not by permissions, which do not bind root.
    monkeypatch.setattr(os, "access", lambda path, mode: "disc" not in Path(path).parts)
    with semblant.open("disc", registry=registry) as collection:
        assert (outcome(collection), collection.upkeep.check().faults) == (expected, [])
        assert collection.upkeep.backup("again").images == 12
        with pytest.raises(semblant.StoreError, match="read-only"):
            collection.remove("brick")
    assert os.listdir("disc") == ["data.mdb"]
