"""From a scheduler's address to its workers."""

import contextlib

from semblant import Registry
from semblant.utils.errors import SchedulerError, blame
from semblant_shards.scheduler import Scheduler, Workers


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
