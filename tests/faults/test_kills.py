"""Real signals, to the indexer and to its workers."""

import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import pictures
import semblant
from faults import victims
from faults.victims import VIEWS, outcome
from pictures import picture, save
from semblant_lmdb import writers


def small(folder, seeds):
    for name in pictures.CLASSES:
        for seed in seeds:
            save(picture(name, seed, (24, 24)), folder / name / f"{seed}.png")
    return folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory, forks, registry):
    """A first run, and a run after every kind of change, each with what it gives if left alone."""
    root = tmp_path_factory.mktemp("runs")
    folder = small(root / "photos", range(3))
    with semblant.open(root / "earlier", create=True, registry=registry) as earlier:
        earlier.index(folder, views=VIEWS[1], jobs=1)
        sort = {item: item[:5] for item in earlier.ids()}
        earlier.studies.add(semblant.Study.of_sorts({"one": sort, "two": sort}, "pilot"))
        earlier.learn("pilot", "people", learner="metric(rank=2, strength=1)")
    (folder / "brick/0.png").unlink()
    (folder / "grass").rename(folder / "lawn")
    save(picture("brick", 50, (24, 24)), folder / "water/1.png")
    small(folder, range(3, 5))

    def run(before):
        store = root / f"whole {bool(before)}"
        if before:
            shutil.copytree(before, store)
        steps, committed = forks.RawValue("i"), forks.RawValue("i")
        process = forks.Process(
            target=victims.index_until_killed, args=(store, folder, 0, 0, steps, committed)
        )
        process.start()
        process.join()
        with semblant.open(store, registry=registry) as whole:
            whole.index(refresh=True, jobs=1)
            return SimpleNamespace(
                folder=folder, before=before, steps=steps.value, outcome=outcome(whole)
            )

    return run(None), run(root / "earlier")


@pytest.mark.parametrize("seed", range(50))
@pytest.mark.slow
def test_a_kill_at_any_moment_loses_nothing(seed, runs, start, forks, registry, tmp_path):
    run, store, chance = runs[seed % 2], tmp_path / "store", random.Random(seed)
    if run.before:
        shutil.copytree(run.before, store)
    # One moment in each twenty-fifth of a run, and the first of all while the store is being made.
    step = max(1, int((seed // 2 + chance.random()) / 25 * run.steps)) if seed else 1
    steps, committed = forks.RawValue("i"), forks.RawValue("i")
    moment = step, chance.uniform(0, 0.002) * bool(seed)
    process = start(victims.index_until_killed, store, run.folder, *moment, steps, committed)
    process.join()
    assert process.exitcode == -signal.SIGKILL

    with semblant.open(store, registry=registry) as collection:
        assert collection.upkeep.check().sound
        with collection._workspace.read() as contents:
            assert contents.manifest.next_number >= committed.value
        if kept := len(collection):
            assert collection.search(picture(size=(24, 24)), views=VIEWS[1])
        report = collection.index(run.folder, views=VIEWS, refresh=True, jobs=1)
        assert report.added == len(collection) - kept + report.removed
        assert outcome(collection) == run.outcome
        assert collection.upkeep.check().faults == []


@pytest.mark.parametrize(
    ("kill", "status", "kept"),
    [("os.killpg(0, signal.SIGINT)", 130, 9), ("os.kill(os.getpid(), signal.SIGKILL)", -9, 8)],
    ids=["ctrl-c", "kill"],
)
@pytest.mark.slow
def test_a_stopped_command_leaves_no_worker_and_resumes(kill, status, kept, photos, registry):
    script = f"""
import os, signal
from semblant.indexing import writer
from semblant_cli import app, terminal

signal.signal(signal.SIGINT, signal.default_int_handler)
writer._COMMIT_IMAGES, writer._COMMIT_SECONDS = 4, float("inf")
terminal.Terminal.progress = lambda self, task, done, total: done == 9 and {kill}
app.main()
"""
    # The pipes end only when every worker has, too.
    stopped = subprocess.run(
        [sys.executable, "-c", script, "index", photos, "--view", VIEWS[0], "--jobs", "2"],
        capture_output=True,
        text=True,
        start_new_session=True,
    )
    assert (stopped.returncode, "Traceback" in stopped.stderr) == (status, False)
    with semblant.open(registry=registry) as collection:
        assert collection.upkeep.check().faults == []
        report = collection.index(jobs=1)
    assert (report.unchanged, report.added) == (kept, 12 - kept)


@pytest.mark.slow
def test_a_file_that_kills_its_worker_is_listed_and_the_run_finishes(photos, capfd):
    (photos / "brick/1a.png").write_bytes(b"segfault")
    (photos / "water/2a.png").write_bytes(b"kill")
    deadly = semblant.Registry([victims.DeadlyPlugin()])
    with semblant.open("store", create=True, registry=deadly) as collection:
        report = collection.index(photos, views=VIEWS, jobs=2)
        assert [Path(failure.path).name for failure in report.failed] == ["1a.png", "2a.png"]
        assert all("crashed or was killed" in failure.reason for failure in report.failed)
        for failure in report.failed:
            os.remove(failure.path)
        with semblant.open(":memory:") as calm:
            calm.index(photos, views=VIEWS, jobs=1)
            assert outcome(collection) == outcome(calm)
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_a_worker_ends_with_its_parent_where_getppid_never_changes(start, forks):
    told, sent = forks.Pipe(duplex=False)
    start(victims.orphan_a_worker, sent)
    sent.close()
    assert told.recv() == "started"
    with pytest.raises(EOFError):
        told.recv()


@pytest.fixture
def pair(empty):
    empty.add_vectors("mine", ["a", "b"], [[1, 0], [0, 1]])
    return empty


@pytest.mark.parametrize("how", ["backup", "split"])
@pytest.mark.slow
def test_what_a_killed_copy_leaves_goes_with_the_next(how, pair, start):
    start(victims.copy_until_killed, pair.path, how, os.path.abspath("out/first")).join()
    assert {name[:12] for name in os.listdir("out")} == {".unfinished-"}
    Path("out/.unfinished-novel").mkdir()
    pair.upkeep.backup("out/second")
    assert sorted(os.listdir("out")) == [".unfinished-novel", "second"]


def test_a_copy_under_way_is_left_alone(pair):
    pair.upkeep.backup("out/slow", progress=lambda *_: pair.upkeep.backup("out/quick"))
    assert sorted(os.listdir("out")) == ["quick", "slow"]
    with semblant.open("out/slow") as copy:
        assert copy.ids() == pair.ids()


@pytest.mark.slow
def test_a_lock_that_outlives_its_writer_is_an_error_until_it_is_freed(
    pair, start, forks, monkeypatch
):
    monkeypatch.setattr(writers, "LOCK_OUTLIVES_WRITER", True)
    monkeypatch.setattr(writers, "_PATIENCE_SECONDS", 1)
    start(victims.write_until_killed, pair.path).join()
    held = forks.Event()
    holder = start(victims.hold_the_lock, pair.path, held)
    held.wait()
    with pytest.raises(semblant.StoreError, match="writer that was killed; close it"):
        pair.remove("a")
    assert len(pair) == 2
    holder.kill()
    holder.join()
    pair.remove("a")
    assert (len(pair), (pair.path / "writing").exists()) == (1, False)
