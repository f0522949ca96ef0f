"""How long the page's search keeps a client waiting, alone and among twenty."""

import contextlib
import statistics
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import httpx2
import numpy as np

from benchmarks.common import data, indexed, ms, table
from benchmarks.web import connect, serving

CLIENTS = 20
ROUNDS = 10
# In seconds: as one who clicks on through the pictures without waiting for their hits.
PATIENCE = 0.05

Times = list[float]


def run() -> None:
    with indexed("corel-plain", data("corel")) as collection:
        store, numbers = collection.path, collection.gallery.numbers()
    with serving(store) as url:
        times = measure(url, np.random.default_rng(0).permutation(numbers).tolist())
    medians = {case: statistics.median(each) for case, each in times.items()}
    alone = next(iter(medians.values()))
    table(
        f"The page's default search of {len(numbers):,} photographs",
        ["Search", "Median", "Against one client"],
        [[case, ms(median), f"{median / alone:.2f}"] for case, median in medians.items()],
    )


def measure(url: str, items: Sequence[int]) -> dict[str, Times]:
    """A new search is by an item that no one has asked for yet."""
    unasked = iter(items)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(CLIENTS) as pool:
        one, *crowd = (stack.enter_context(connect(url)) for _ in range(1 + CLIENTS))

        def new(http: httpx2.Client) -> Times:
            return [search(http, next(unasked)) for _ in range(ROUNDS)]

        def again(http: httpx2.Client) -> Times:
            return [search(http, item) for item in items[1 : 1 + ROUNDS]]

        def after_leavers() -> float:
            list(pool.map(leave, crowd, [next(unasked) for _ in crowd]))
            return search(one, next(unasked))

        search(one, next(unasked))  # The first loads the views.
        times = {
            "New, one client": new(one),
            "Asked before, one client": again(one),
            "Asked before, twenty clients": [
                time for each in pool.map(again, crowd) for time in each
            ],
        }
        queueing = [pool.submit(new, http) for http in crowd]
        search(one, next(unasked))  # It waits its turn, so by now the queue is full.
        times["Asked before, while twenty ask for new ones"] = again(one)
        times["New, twenty clients"] = [time for each in queueing for time in each.result()]
        times["New, just after twenty have asked and left"] = [
            after_leavers() for _ in range(ROUNDS)
        ]
    return times


def search(http: httpx2.Client, item: int, timeout: float = 60) -> float:
    """As the page asks for it."""
    query = {"like": [{"image": item}], "k": 48, "sources": True}
    reply = http.post("/search", json=query, timeout=timeout).raise_for_status()
    return reply.elapsed.total_seconds()


def leave(http: httpx2.Client, item: int) -> None:
    with contextlib.suppress(httpx2.TimeoutException):
        search(http, item, PATIENCE)
