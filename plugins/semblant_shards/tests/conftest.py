"""A real Dask scheduler and its workers, as processes on loopback."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import distributed
import pytest

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "the cluster did not get there"
        time.sleep(0.05)
    return found


class Cluster:
    """Two workers, `a` and `b`. Each has a current folder of its own, which stands for its disk."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = {}
        file = folder / "scheduler.json"
        self._start("scheduler", "scheduler", "--port", "0", "--scheduler-file", file)
        self.address = json.loads(until(lambda: file.exists() and file.read_text()))["address"]
        self.client = distributed.Client(self.address, set_as_default=False, timeout=60)

    def restore(self):
        """Wait until both workers are there, starting those that have died."""
        until(lambda: self._revive() == {"a", "b"})

    @contextlib.contextmanager
    def supervised(self):
        """Restart workers as they die, as Dask's nanny does."""
        ended = threading.Event()

        def supervise():
            while not ended.wait(0.05):
                self._revive()

        with ThreadPoolExecutor(1) as thread:
            supervising = thread.submit(supervise)
            try:
                yield
            finally:
                ended.set()
                supervising.result()

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def stop(self):
        self.client.close()
        for name in self.processes:
            self.kill(name)

    def _revive(self):
        """Give the names of the workers that are ready. A name is free once the scheduler drops it."""
        dead = {n for n in "ab" if n not in self.processes or self.processes[n].poll() is not None}
        listed = {w["name"] for w in self.client.scheduler_info(n_workers=-1)["workers"].values()}
        for name in dead - listed:
            one_core = "--nthreads=1", "--no-nanny", f"--local-directory={self.folder / name}"
            self._start(name, "worker", self.address, "--name", name, *one_core)
        return listed - dead

    def _start(self, name, program, *arguments):
        (self.folder / name).mkdir(exist_ok=True)
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-m", f"distributed.cli.dask_{program}", *arguments, *LOOPBACK],
                cwd=self.folder / name,
                env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                stdout=log,
                stderr=log,
            )


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.stop()


@pytest.fixture
def cluster(running):
    running.restore()
    return running
