"""A scheduler carries messages to workers. The plugin decides what runs where, and what to do again."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import ClassVar, Protocol

from semblant import Component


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
