"""Dask's workers against local processes, and the bytes that a search of shards moves."""

import contextlib
import functools
import logging
import os
import socket
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path

import distributed

import semblant
from benchmarks.common import data, ms, new_collection, seconds, table, typical, verdict

ROUNDS = 3
SHARDS = 2
QUERIES = 5
SEARCHES = {
    "One view": {"views": semblant.DEFAULT_VIEWS[0]},
    "Default": {},
    "Part, located": {"locate": True},
}


def run(step: int = 1) -> None:
    """On every `step`th picture of corel."""
    files = sorted(data("corel").glob("*/*"))[::step]
    queries = sorted(data("corel-crops").glob("*.jpg"))[:QUERIES]
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=logging.ERROR,
    ) as cluster:
        # Dask leaves this in our environment, where it would slow the peer's processes.
        os.environ.pop("MALLOC_TRIM_THRESHOLD_", None)
        _indexing(files, cluster.scheduler_address)
        _searching(files, queries, cluster.scheduler.port)


def _indexing(files: Sequence[Path], address: str) -> None:
    def rates(**where: object) -> tuple[float, float]:
        """By the clock, and by the processor time of this process: the client and the scheduler."""
        with new_collection() as collection:
            start = time.process_time()
            elapsed = seconds(lambda: collection.index(files, **where))
            return len(files) / elapsed, len(files) / (time.process_time() - start)

    pairs = [(rates(jobs=2), rates(scheduler=address)) for _ in range(ROUNDS)]
    (local, _), (remote, client) = map(max, zip(*pairs, strict=True))
    table(
        f"Indexing {len(files):,} pictures of corel in the default views, best of {ROUNDS}",
        ["`--jobs 2`", "Two one-core Dask workers", "Ratio", "Goal", "The client, fully busy"],
        [
            [
                f"{local:.0f}/s",
                f"{remote:.0f}/s",
                remote / local,
                verdict(remote / local, 0.8),
                f"{client:.0f}/s",
            ]
        ],
    )


def _searching(files: Sequence[Path], queries: Sequence[Path], port: int) -> None:
    rows = []
    for chosen in (files[::2], files):
        with new_collection() as whole, tempfile.TemporaryDirectory() as folder:
            whole.index(chosen)
            whole.split(folder, SHARDS)
            with _Relay(port) as relay, semblant.Shards(folder, scheduler=relay.address) as shards:
                rows.append(
                    [len(whole), "Opening", *_kilobytes(shards.traffic, relay.count), "", ""]
                )
                for name, options in SEARCHES.items():
                    split, one = (functools.partial(s.search, **options) for s in (shards, whole))
                    before = shards.traffic, relay.count
                    for query in queries:
                        split(query)
                    moved = shards.traffic - before[0], relay.count - before[1]
                    sizes = _kilobytes(*(size / len(queries) for size in moved))
                    times = ms(typical(split, queries)), ms(typical(one, queries))
                    rows.append([len(whole), name, *sizes, *times])
    table(
        f"A search of {SHARDS} shards on two Dask workers",
        ["Images", "Search", "Messages, KB", "On the socket, KB", "Time", "Time in one store"],
        rows,
    )


def _kilobytes(*sizes: float) -> list[str]:
    return [f"{size / 1000:,.0f}" for size in sizes]


class _Relay(contextlib.ExitStack):
    """Stands between a client and its scheduler, and counts the bytes in both directions."""

    def __init__(self, port: int) -> None:
        super().__init__()
        self._listener = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.address = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"
        self._sizes: list[int] = []
        threading.Thread(target=self._accept, args=(port,), daemon=True).start()

    @property
    def count(self) -> int:
        return sum(self._sizes)

    def _accept(self, port: int) -> None:
        with contextlib.suppress(OSError):
            while True:
                ends = self._listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for pair in (ends, ends[::-1]):
                    self.enter_context(pair[0]).setsockopt(
                        socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
                    )
                    threading.Thread(target=self._carry, args=pair, daemon=True).start()

    def _carry(self, source: socket.socket, target: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while chunk := source.recv(1 << 20):
                self._sizes.append(len(chunk))
                target.sendall(chunk)
            target.shutdown(socket.SHUT_WR)
