"""A scheduler carries messages to workers. The plugin decides what runs where, and what to do again."""

import contextlib
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import ClassVar, Protocol

from semblant import Component, Registry, SchedulerError
from semblant.utils.errors import blame


class Workers(Protocol):
    """The workers of one scheduler. Any thread may use it."""

    def threads(self) -> Mapping[str, int]:
        """The name of each worker that is there now, and how many calls it runs at once."""

    def submit(
        self, worker: str, function: Callable[[bytes], bytes], message: bytes
    ) -> Future[bytes]:
        """Call an importable function on that worker and on no other.

        The future raises a SemblantError that the function raised, or WorkerLostError.
        """

    def close(self) -> None:
        """Give up the calls under way. The workers go on running."""


class Scheduler(Component):
    """A way to reach worker processes on other machines."""

    kind: ClassVar[str] = "scheduler"

    def claims(self, address: str) -> bool:
        """Whether `address` is written as one of this kind. This must not connect."""
        raise NotImplementedError("a scheduler defines claims")

    def connect(self, address: str) -> Workers:
        """Raise SchedulerError within seconds if no scheduler is there."""
        raise NotImplementedError("a scheduler defines connect")


def connect(address: str, registry: Registry) -> Workers:
    """A plugin's scheduler is asked before the built-in one."""
    for entry in reversed(list(registry.schedulers)):
        scheduler: Scheduler = registry.schedulers.build(entry.name)
        with blame(scheduler):
            if scheduler.claims(address):
                return scheduler.connect(address)
    raise SchedulerError(
        f"no plugin knows a scheduler's address like {address}; write it as tcp://HOST:PORT"
    )


def workers_at(address: str, registry: Registry | None = None) -> dict[str, int]:
    """The workers of the scheduler at `address`, each with its number of threads."""
    with contextlib.closing(connect(address, registry or Registry())) as workers:
        return dict(workers.threads())
