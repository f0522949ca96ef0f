"""What the processes that meet the faults do, and how their stores are compared afterwards."""

import ctypes
import itertools
import multiprocessing
import os
import resource
import signal
import sys
import threading
from pathlib import Path

import lmdb
import numpy as np
import pytest

import semblant
from pictures import picture
from semblant.indexing import writer
from semblant.storage.manifest import Manifest
from semblant_lmdb import environment, writers
from semblant_lmdb.transaction import LmdbTransaction
from semblant_workers import pool as workers

VIEWS = ["yuv/histogram", "dct/gaussian"]


def outcome(collection):
    """All that a user can tell of a collection: a ranking in each view, and its studies."""
    queries = [picture("brick", 99, (24, 24)), picture("water", 99, (24, 24))]
    found = {
        (view["name"], hits.query, hit.id): hit.distance
        for view in collection.info().views
        for hits in collection.search_each(queries, views=view["name"], k=999)
        for hit in hits
    }
    studies = [collection.studies.get(s["name"]).records() for s in collection.studies.list()]
    return list(found.items()), studies


def index(store, folder, progress=lambda *_: None):
    """With a commit for every few images, in a map so small that it has to grow."""
    writer._COMMIT_IMAGES, writer._COMMIT_SECONDS = 3, float("inf")
    environment.INITIAL_MAP_SIZE = 1 << 15
    with semblant.open(store, create=True) as collection:
        collection.index(folder, views=VIEWS, jobs=1, progress=progress)


def index_until_killed(store, folder, step, delay, steps, committed):
    """SIGKILL comes `delay` seconds after that `step`, so it can land inside LMDB's own commit.

    A step is opening the store, a put, the end of a change, or an image. `steps` counts them, and
    `committed` the items that finished commits have numbered.
    """
    counter, put, write = (
        itertools.count(1),
        LmdbTransaction.put,
        environment.SharedEnvironment.write,
    )

    def tick(*_):
        steps.value = next(counter)
        if steps.value == step:
            threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL)).start()

    def watched_write(self, change):
        result = write(self, lambda transaction: (change(transaction), tick())[0])
        with self.read() as snapshot:
            committed.value = Manifest.load(snapshot).next_number
        return result

    LmdbTransaction.put = lambda *arguments: (tick(), put(*arguments))[1]
    environment.SharedEnvironment.write = watched_write
    opened = environment.lmdb.open
    environment.lmdb.open = lambda *arguments, **options: (tick(), opened(*arguments, **options))[1]
    index(store, folder, tick)
    if step:  # The count of steps varies a little with the growth of the map.
        os.kill(os.getpid(), signal.SIGKILL)


def with_file_size(limit, errors, function, *arguments):
    """A write past `limit` fails as one to a full disk does."""
    sys.dont_write_bytecode = True  # Python would cache a module cut short.
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    try:
        function(*arguments)
    except semblant.SemblantError as error:
        errors.send(error)


def command_with_memory(limit, results, arguments):
    """The cap is on top of what the imports have mapped, which depends on the number of cores."""
    from typer.testing import CliRunner

    from semblant_cli.app import Commands

    app = Commands(semblant.Registry()).app
    np.ones((64, 64)) @ np.ones((64, 64))  # BLAS maps its buffers when it is first used.
    limit += int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    results.send((result.exit_code, result.stderr))


def backup(store, target):
    with semblant.open(store) as collection:
        collection.upkeep.backup(target)


def copy_until_killed(store, how, target):
    def die(*_):
        os.kill(os.getpid(), signal.SIGKILL)

    with semblant.open(store) as collection:
        if how == "backup":
            collection.upkeep.backup(target, progress=die)
        else:
            collection.split(target, 2, progress=die)


def write_until_killed(store):
    """As on macOS, but for LMDB's own lock, which Linux frees."""
    writers.LOCK_OUTLIVES_WRITER = True
    with semblant.open(store) as collection:
        collection._workspace.write(lambda _: os.kill(os.getpid(), signal.SIGKILL))


def hold_the_lock(store, held):
    """Stands in for a semaphore that a killed writer has left taken."""
    with lmdb.open(str(store), lib_version=0) as opened, opened.begin(write=True):
        held.set()
        signal.pause()


def orphan_a_worker(pipe):
    """As on Windows: the worker has a sentinel, and a `getppid` that never changes."""
    context = multiprocessing.get_context("fork")
    context.Process(target=_work_for, args=(os.getpid(), pipe)).start()
    os.kill(os.getpid(), signal.SIGKILL)


def _work_for(parent, pipe):
    os.getppid = lambda: parent
    signal.signal(signal.SIGALRM, lambda *_: (pipe.send("outlived it"), os._exit(0)))
    signal.alarm(30)
    pipe.send("started")
    workers._exit_with(parent)


def read_until_killed(store):
    with semblant.open(store) as collection, collection._workspace.read():
        os.kill(os.getpid(), signal.SIGKILL)


def use_after_fork(store, errors):
    with semblant.open(store) as collection:
        if child := os.fork():
            os.waitpid(child, 0)
            errors.send(len(collection))
            return
        for use in (lambda: len(collection), lambda: semblant.open(store)):
            with pytest.raises(semblant.StoreError) as raised:
                use()
            errors.send(str(raised.value))
        collection.close()
        os._exit(0)


class Deadly(semblant.Decoder):
    """Dies as a library in C does, on the files that ask for it."""

    def open(self, file):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        match file.read(8):
            case b"segfault":
                ctypes.string_at(0)
            case b"kill":
                os.kill(os.getpid(), signal.SIGKILL)


class DeadlyPlugin:
    @semblant.hookimpl
    def register_decoders(self, decoders):
        decoders.add("deadly", Deadly)
