"""Indexing and searching on a real scheduler's workers, some of which are killed."""

import json
import os
import shutil
import signal
import socket
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from typer.testing import CliRunner

import pictures
import semblant
from semblant import InputError, SchedulerError, StoreError
from semblant_cli.app import Commands
from semblant_folders.sources.archive import Archive

pytestmark = pytest.mark.slow

VIEWS = ["yuv/histogram", "tint/point"]
POISON = (33, 33)
# One path that is another folder for each worker, as it is on machines with disks of their own.
OWN_DISK = "/proc/self/cwd/shards"


@dataclass(frozen=True)
class Tint(semblant.Extractor):
    """No worker can import this. A picture of one size kills the process that reads it."""

    def extract(self, image):
        if image.size == POISON:
            os.kill(os.getpid(), signal.SIGKILL)
        return image.rgb.mean(axis=(0, 1))[None]


class Private:
    @semblant.hookimpl
    def register_extractors(self, extractors):
        extractors.add("tint", Tint)


@pytest.fixture
def private():
    with semblant.open(":memory:", registry=semblant.Registry([Private()])) as collection:
        yield collection


@pytest.fixture
def run(registry):
    return lambda *words: CliRunner().invoke(Commands(registry).app, list(map(str, words)))


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def test_a_killed_worker_loses_nothing(cluster, private, tmp_path):
    # More than the workers are handed at once, so that the kill comes part-way.
    photos = pictures.fill(tmp_path / "photos", each=60)

    def kill_one(task, done, total):
        if done == 1:
            cluster.kill("a")

    report = private.index(photos, views=VIEWS, scheduler=cluster.address, progress=kill_one)
    assert (report.added, report.failed) == (180, [])
    with semblant.open(":memory:", registry=private.registry) as alone:
        alone.index(photos, views=VIEWS, jobs=1)
        assert private.search("grass/7.png", k=180) == alone.search("grass/7.png", k=180)


def test_a_file_that_a_worker_lacks_is_listed_with_its_host(cluster, empty, tmp_path):
    last = pictures.fill(tmp_path / "photos", each=60) / "water/9.png"
    report = empty.index(
        tmp_path / "photos",
        views="yuv/histogram",
        scheduler=cluster.address,
        progress=lambda *_: last.unlink(missing_ok=True),
    )
    [failure] = report.failed
    assert (report.added, failure.path) == (179, str(last))
    assert failure.reason.startswith(f"the worker on {socket.gethostname()} has no such file")


def test_workers_read_a_source_for_themselves(cluster, empty, photos, monkeypatch):
    address = shutil.make_archive("scans", "zip", photos)
    monkeypatch.setattr(Archive, "read", None)
    report = empty.index(address, views="yuv/histogram", scheduler=cluster.address)
    assert (report.added, report.failed) == (12, [])


def test_a_file_that_kills_workers_is_listed(cluster, private, photos):
    poison = pictures.save(pictures.picture(size=POISON), photos / "grass" / "poison.png")
    with cluster.supervised():
        report = private.index(photos, views=VIEWS, scheduler=cluster.address)
    assert report.added == 12
    assert [(f.path, "crashed" in f.reason) for f in report.failed] == [(str(poison), True)]


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc")
def test_another_holder_takes_over_until_none_is_left(cluster, private, photos, tmp_path):
    private.index(photos, views=VIEWS, jobs=1)
    private.split(tmp_path / "shards", 2)
    options = {"scheduler": cluster.address, "registry": private.registry}
    query = pictures.picture("water", 9)

    shutil.copytree(tmp_path / "shards/shard-000", cluster.folder / "b/shards/shard-000")
    with pytest.raises(StoreError, match=r"'shard-001' cannot be found in .* on the workers"):
        semblant.Shards(OWN_DISK, **options)
    shutil.copytree(tmp_path / "shards", cluster.folder / "a/shards")
    with semblant.Shards(OWN_DISK, **options) as shards:
        assert shards.search(query) == private.search(query)
        cluster.kill("b")
        assert shards.search(query) == private.search(query)
        cluster.restore()
        cluster.kill("a")
        with pytest.raises(SchedulerError, match="no worker is left that has 'shard-001'"):
            shards.search(query)


def test_the_bytes_of_a_search_do_not_grow_with_the_collection(cluster, empty, tmp_path):
    random, sizes = np.random.default_rng(0), []
    for count in (1_000, 9_000):
        ids = [f"all/{n:05}" for n in range(len(empty), len(empty) + count)]
        for view in ("first", "second"):
            empty.add_vectors(view, ids, random.normal(size=(count, 32)))
        empty.split(tmp_path / str(count), 2)
        with semblant.Shards(tmp_path / str(count), scheduler=cluster.address) as shards:
            marks = [shards.traffic]
            for request in ({"views": "first"}, {"within": "all"}):
                found, expected = (s.search("all/00700", **request) for s in (shards, empty))
                assert pictures.ids(found) == pictures.ids(expected)
                marks.append(shards.traffic)
        sizes.append(np.diff(marks))
    assert sizes[1] == pytest.approx(sizes[0], rel=0.05)


def test_the_commands_index_split_and_search(cluster, run, photos):
    at = "--scheduler", cluster.address
    indexed = run("index", photos, "--view", "yuv/histogram", *at, "--format", "json")
    assert json.loads(indexed.stdout)["added"] == 12
    split = run("split", "shards", "-n", 3, "--format", "json")
    assert [row["images"] for row in json.loads(split.stdout)] == [4, 4, 4]
    search = "search", photos / "brick/1.png", "--format", "paths"
    expected = run(*search).stdout
    assert len(expected.splitlines()) == 10
    assert run(*search, "--shards", "shards").stdout == expected
    assert run(*search, "--shards", "shards", *at).stdout == expected
    assert run(*search, *at).exit_code == 2
    assert run(*search, "--shards", "shards", "--store", ".semblant").exit_code == 2


def test_a_wrong_address_is_one_line_and_leaves_no_store(cluster, run, photos, closed_port):
    for address, cause in {
        f"tcp://127.0.0.1:{closed_port}": "no Dask scheduler answers",
        min(semblant.workers_at(cluster.address)): "that is a worker",
        "127.0.0.1": "it is not HOST:PORT",
        f"ftp://127.0.0.1:{closed_port}": "write it as tcp://HOST:PORT",
    }.items():
        result = run("index", photos, "--scheduler", address)
        [line] = result.stderr.splitlines()
        assert (result.exit_code, cause in line) == (1, True)
    assert not os.path.exists(".semblant")


def test_a_wrong_address_or_jobs_as_well_change_nothing(empty, photos, closed_port):
    with pytest.raises(SchedulerError):
        empty.index(photos, scheduler=f"127.0.0.1:{closed_port}")
    with pytest.raises(InputError, match="take the place of jobs"):
        empty.index(photos, scheduler=f"127.0.0.1:{closed_port}", jobs=2)
    assert empty.info().to_json()["views"] == []
