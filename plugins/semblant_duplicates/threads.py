"""Work on all cores, in steps, so that the caller reports progress and can stop between them."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

import loky

_END = object()


class Task(NamedTuple):
    steps: Iterator[object]
    share: float
    """How much it takes of what all that run at once may take, such as memory."""


def stepped(tasks: Iterable[Task]) -> Iterator[None]:
    """Yields after each step of any task. Those of one task follow each other."""
    waiting, cores = deque(tasks), loky.cpu_count()
    running: dict[Future[object], Task] = {}

    def has_room(task: Task) -> bool:
        return len(running) < cores and sum(t.share for t in (task, *running.values())) <= 1

    with ThreadPoolExecutor(cores) as pool:
        while waiting or running:
            while waiting and (not running or has_room(waiting[0])):
                task = waiting.popleft()
                running[pool.submit(next, task.steps, _END)] = task
            for step in wait(running, return_when=FIRST_COMPLETED).done:
                task = running.pop(step)
                if step.result() is not _END:
                    running[pool.submit(next, task.steps, _END)] = task
                    yield
