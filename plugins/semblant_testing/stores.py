"""The rules for a store."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from pathlib import Path

import numpy as np

from semblant import Connection, Snapshot, Store, Transaction, Verifiable
from semblant_testing.rules import require, rule
from semblant_testing.trial import Trial, scratch_folder

# Out of order, and with what a pattern or a collation would mistake for something else.
_VALUES = {
    "b/2": b"two",
    "b/10": bytes(range(256)) * 8192,
    "a": b"",
    "b_": b"\0",
    "B/1": b"capital",
    "b%": b"percent",
    "b0": b"after the slash",
}
_THREADS, _WRITES = 4, 5
_PATIENCE = 60
"""Seconds, after which a thread is taken to be deadlocked."""


class _AbandonedError(Exception):
    pass


def check(trial: Trial[Store]) -> None:
    store = trial.component
    with scratch_folder() as scratch:
        _check_recognition(store, scratch / "other")
        folder = scratch / "map"
        with _connected(store, folder) as connection:
            _check_map(connection)
            _check_transactions(connection)
            _check_threads(connection)
            with connection.read() as snapshot:
                committed = _contents(snapshot)
        with rule("it `holds` a folder that it has made", "look for its own files"):
            require(store.holds(folder), "it does not")
        with _connected(store, folder) as connection:
            _check_reopened(connection, committed)
    _check_collection(trial)


@contextlib.contextmanager
def _connected(store: Store, folder: Path) -> Iterator[Connection]:
    folder.mkdir(exist_ok=True)
    with (
        rule("it connects to a folder, and closes", "make a new store in an empty folder"),
        contextlib.closing(store.connect(folder)) as connection,
    ):
        yield connection


def _check_recognition(store: Store, folder: Path) -> None:
    with rule("`holds` claims only its own, and makes nothing", "only look for its own files"):
        require(not store.holds(folder), "it claims a missing folder")
        require(not folder.exists(), "it made the folder")
        folder.mkdir()
        require(not store.holds(folder), "it claims an empty folder")
        (folder / "notes.txt").touch()
        require(not store.holds(folder), "it claims a folder of other files")
        require(len([*folder.iterdir()]) == 1, "it made a file")


def _check_map(connection: Connection) -> None:
    def fill(transaction: Transaction) -> dict[str, bytes]:
        for key, value in (*dict.fromkeys([*_VALUES, "gone"], b"old").items(), *_VALUES.items()):
            transaction.put(key, value)
        transaction.delete("gone")
        transaction.delete("never there")
        return _contents(transaction)

    with rule(
        "a transaction sees its own changes", "read through it, and return what `change` does"
    ):
        require(connection.write(fill) == _VALUES, "it read something else")
    with connection.read() as snapshot:
        with rule("values come back as they were put", "keep bytes, and give None for no key"):
            require(_contents(snapshot) == _VALUES, "it read something else")
            require(snapshot.get("gone") is None, "a deleted key has a value")
        with rule("`keys` gives those with a prefix, in order", "compare keys as bytes"):
            for prefix in ("", "b", "b/", "b_", "b%", "c"):
                found = list(snapshot.keys(prefix))
                expected = sorted(key for key in _VALUES if key.startswith(prefix))
                require(found == expected, f"it gave {found}, not {expected}")


def _check_transactions(connection: Connection) -> None:
    def abandon(transaction: Transaction) -> None:
        transaction.put("new", b"1")
        transaction.delete("a")
        raise _AbandonedError

    with rule("a change that raises leaves no trace", "roll back, and raise the error again"):
        with contextlib.suppress(_AbandonedError):
            connection.write(abandon)
            require(False, "it swallowed the error")
        with connection.read() as snapshot:
            require(_contents(snapshot) == _VALUES, "some of it was kept")
    with (
        rule("a snapshot stays as it was while others write", "give each its own transaction"),
        connection.read() as snapshot,
    ):
        _in_threads(1, lambda: connection.write(lambda transaction: transaction.put("a", b"1")))
        require(_contents(snapshot) == _VALUES, "it saw a later write")
        with connection.read() as later:
            require(_contents(later)["a"] == b"1", "a later one missed the write")


def _check_threads(connection: Connection) -> None:
    def tally(transaction: Transaction) -> None:
        before = bytes(transaction.get("tally") or b"")
        threading.Event().wait(0.001)  # Lets another writer in, if the store would.
        transaction.put("tally", before + b"|")

    with rule("any thread may write, one at a time", "lock for the whole of `change`"):
        _in_threads(_THREADS, lambda: [connection.write(tally) for _ in range(_WRITES)])
        with connection.read() as snapshot:
            kept = len(_contents(snapshot)["tally"])
        require(kept == _THREADS * _WRITES, f"{kept} of {_THREADS * _WRITES} writes were kept")


def _check_reopened(connection: Connection, committed: dict[str, bytes]) -> None:
    with (
        rule("what was committed outlasts the connection", "write it to the folder"),
        connection.read() as snapshot,
    ):
        require(_contents(snapshot) == committed, "it read something else")
    if isinstance(connection, Verifiable):
        with rule("`verify` finds nothing in a sound store", "return an empty list"):
            require((faults := connection.verify()) == [], f"it gave {faults!r}")


def _check_collection(trial: Trial[Store]) -> None:
    with (
        rule("a collection works in it", "give `get` and `keys` for any short ASCII key"),
        trial.collection(store=trial.spec) as collection,
    ):
        collection.add_vectors("mine", ["x", "y", "z"], np.eye(3))
        collection.remove("z")
        found = [hit.id for hit in collection.search(vector=np.eye(3)[1])]
        require(found == ["y", "x"], f"a search gave {found}")


def _contents(snapshot: Snapshot) -> dict[str, bytes]:
    values = {key: snapshot.get(key) for key in list(snapshot.keys(""))}
    return {key: bytes(value) for key, value in values.items() if value is not None}


def _in_threads(count: int, work: Callable[[], object]) -> None:
    """In daemons, so that a store that deadlocks fails the check and does not hang it."""

    def run(outcome: Future[object]) -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    outcomes = [Future[object]() for _ in range(count)]
    for outcome in outcomes:
        threading.Thread(target=run, args=[outcome], daemon=True).start()
    # All must end before the connection is closed under them.
    require(not wait(outcomes, _PATIENCE).not_done, "a writer was kept waiting")
    for outcome in outcomes:
        outcome.result()
