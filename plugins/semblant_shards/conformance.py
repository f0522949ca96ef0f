"""The rules for a scheduler. They are tried on the author's running one, so no worker is killed."""

import contextlib
import os
import platform
import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from semblant.testing import Trial, require, rule
from semblant.utils.errors import ImageError, InputError
from semblant_shards.scheduler import Scheduler, Workers

_PATIENCE = 60
"""Seconds, after which a worker is taken to be stuck."""
_MESSAGES = (b"", b"\0", bytes(range(256)) * 4096)


def check(trial: Trial[Scheduler]) -> None:
    scheduler, address = trial.component, trial.address
    if address is None:
        raise InputError("a scheduler is tried on running workers; start some, and give address=")
    with rule("it `claims` its own addresses, and no others", "look at the address's scheme"):
        require(scheduler.claims(address), f"it does not claim {address}")
        require(not scheduler.claims("of-no-plugin://"), "it claims any scheme")
    with _connected(scheduler, address) as workers:
        with rule("`threads` lists the workers", "give each one's name, and a count from 1"):
            threads = dict(workers.threads())
            require(threads and min(threads.values()) >= 1, f"it gave {threads}")
        for worker in threads:
            _check_calls(workers, worker)
        _check_errors(workers, min(threads))
    with (
        _connected(scheduler, address) as workers,
        rule("the workers outlast `close`", "close only the connection"),
    ):
        require(workers.threads().keys() >= threads.keys(), "some have gone")


@contextlib.contextmanager
def _connected(scheduler: Scheduler, address: str) -> Iterator[Workers]:
    with (
        rule("it connects, and closes", "see that a scheduler runs there", on=address),
        contextlib.closing(scheduler.connect(address)) as workers,
    ):
        yield workers


def _check_calls(workers: Workers, worker: str) -> None:
    def call(function: Callable[[bytes], bytes], message: bytes = b"") -> bytes:
        return workers.submit(worker, function, message).result(_PATIENCE)

    with (
        rule("each call gets its own answer, in any thread", "pass bytes as they are", on=worker),
        ThreadPoolExecutor(len(_MESSAGES)) as pool,
    ):
        answers = pool.map(lambda message: call(_reversed, message), _MESSAGES)
        require([*answers] == [*map(_reversed, _MESSAGES)], "it gave other bytes")
    with rule("every call is run", "keep no answers, as a worker's files change", on=worker):
        require(call(_fresh) != call(_fresh), "it gave an earlier answer")
    with rule("a call runs on the worker that it names", "pin it there", on=worker):
        require(len({call(_process) for _ in range(4)}) == 1, "several processes answered")


def _check_errors(workers: Workers, worker: str) -> None:
    with rule("a function's SemblantError comes back as it is", "set it on the future"):
        error = workers.submit(worker, _failing, b"on purpose").exception(_PATIENCE)
        require(type(error) is ImageError and str(error) == "on purpose", f"it gave {error!r}")


def _reversed(message: bytes) -> bytes:
    return message[::-1]


def _fresh(message: bytes) -> bytes:
    return secrets.token_bytes()


def _process(message: bytes) -> bytes:
    return f"{platform.node()} {os.getpid()}".encode()


def _failing(message: bytes) -> bytes:
    raise ImageError(message.decode())
