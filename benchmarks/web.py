"""The web server under load while `index` runs, and its paging through a large collection."""

import contextlib
import itertools
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
from PIL import Image

import semblant
from benchmarks.common import new_collection, seconds, table

PROGRAM = [sys.executable, "-m", "semblant_cli"]
VIEWS = ["yuv/histogram", "dct/gaussian"]
SIZE = (128, 96)
GROUPS = 8


@dataclass
class Outcome:
    times: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    errors: list[str] = field(default_factory=list)
    lost: int = 0
    """How many sorts were ever found to differ from their last acknowledged move."""
    indexed: int = 0


class Client:
    """A simulated participant who searches between moves, and never pauses."""

    def __init__(self, url: str, study: dict[str, Any], seed: int, outcome: Outcome) -> None:
        self.http = connect(url)
        self.random, self.outcome, self.items = random.Random(seed), outcome, study["items"]
        sorts = f"/sorting/{study['link']}/sorts"
        self.sort = f"{sorts}/{self.http.post(sorts).json()['key']}"
        self.groups: dict[int, int] = {}
        self.moves = 0
        self.has_lost = False

    def work(self, stop: threading.Event) -> None:
        with contextlib.closing(self.http):
            while not stop.is_set():
                item = self.random.choice(self.items)
                self.move()
                self.call("Search", "POST", "/search", {"like": [{"image": item}]})
                self.move()
                self.call("Picture", "GET", f"/items/{item}/picture")
                self.move()
                part = {"image": item, "region": [20, 20, 64, 48]}
                self.call("Search by a box", "POST", "/search", {"like": [part], "k": 10})
                self.check(self.call("Reload a sort", "GET", self.sort))

    def move(self) -> None:
        self.groups[self.random.randrange(len(self.items))] = self.random.randrange(GROUPS)
        self.moves += 1
        self.call("Move", "PUT", self.sort, self.arrangement())

    def arrangement(self) -> dict[str, Any]:
        members = ([p for p, group in self.groups.items() if group == g] for g in range(GROUPS))
        return {"moves": self.moves, "groups": [{"name": "", "pictures": m} for m in members]}

    def check(self, reply: httpx2.Response) -> None:
        self.has_lost |= reply.is_error or reply.json()["arrangement"] != self.arrangement()

    def call(self, kind: str, method: str, path: str, body: object = None) -> httpx2.Response:
        reply = self.http.request(method, path, json=body)
        self.outcome.times[kind].append(reply.elapsed.total_seconds())
        if reply.is_error:
            self.outcome.errors.append(f"{kind}: {reply.status_code} {reply.text}")
        return reply


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        outcome = load(Path(folder), clients=20, duration=60, pictures=1000, batch=500)
    table(
        "Twenty simulated clients for a minute, while index runs",
        ["Request", "Count", "Median, ms", "99th percentile, ms"],
        [[kind, len(times), *milliseconds(times)] for kind, times in outcome.times.items()],
    )
    print(f"\nErrors: {len(outcome.errors)}. Sorts that lost a move: {outcome.lost}.")
    print(f"Pictures indexed meanwhile: {outcome.indexed}.", *outcome.errors[:5], sep="\n")
    table(
        "Paging through 100,000 items", ["Request", "Median, ms", "99th percentile, ms"], paging()
    )


def load(folder: Path, *, clients: int, duration: float, pictures: int, batch: int) -> Outcome:
    """The server is killed at the end, and a new one is asked for every sort."""
    store, photos, outcome, stop = folder / "store", folder / "photos", Outcome(), threading.Event()
    seeds = itertools.count()
    draw(photos, seeds, pictures)
    with semblant.open(store, create=True) as collection:
        collection.index(photos, views=VIEWS, jobs=1)
        plan = {"study": "load", "max_groups": GROUPS, "items": collection.gallery.numbers()[:100]}

    def index() -> None:
        while not stop.is_set():
            draw(photos, seeds, batch)
            command = [*PROGRAM, "index", "--store", str(store), "--jobs", "1"]
            subprocess.run(command, check=True, capture_output=True)
            outcome.indexed += batch

    with serving(store) as url, connect(url) as http, ThreadPoolExecutor(clients + 1) as pool:
        study = http.post("/studies", json=plan).json()
        people = [Client(url, study, seed, outcome) for seed in range(clients)]
        running = [pool.submit(index), *(pool.submit(each.work, stop) for each in people)]
        try:
            time.sleep(duration)
        finally:
            stop.set()
        for each in running:
            each.result()
    with serving(store) as url, connect(url) as http:
        for person in people:
            person.check(http.get(person.sort))
    outcome.lost = sum(person.has_lost for person in people)
    return outcome


def paging(count: int = 100_000) -> list[list[object]]:
    generator = np.random.default_rng(0)
    with new_collection() as collection:
        ids = [f"album-{n // 500:03}/photo-{n:06}.jpg" for n in range(count)]
        collection.add_vectors("random", ids, generator.random((count, 8)))
        with serving(collection.path) as url, connect(url) as http:

            def page(**query: Any) -> Callable[[], object]:
                return lambda: http.get("/items", params=query).raise_for_status()

            requests = {
                "A page of 200": [page(start=n) for n in generator.integers(count, size=100)],
                "The same, filtered by name": [page(containing=f"m-{n:03}") for n in range(100)],
            }
            return [[k, *milliseconds(list(map(seconds, work)))] for k, work in requests.items()]


@contextlib.contextmanager
def serving(store: Path | None, port: int = 0) -> Iterator[str]:
    """The address of a `semblant serve`, which gets no chance to tidy up afterwards."""
    command = [*PROGRAM, "serve", "--store", str(store), "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip("/\n")
        finally:
            server.kill()


def connect(url: str) -> httpx2.Client:
    # There is no TLS to verify, and loading certificates takes longer than a search.
    return httpx2.Client(base_url=f"{url}/api", timeout=60, verify=False)


def draw(folder: Path, seeds: Iterator[int], count: int) -> None:
    """Blurs of random colours."""
    folder.mkdir(exist_ok=True)
    for seed in itertools.islice(seeds, count):
        cells = np.random.default_rng(seed).integers(256, size=(6, 8, 3), dtype=np.uint8)
        Image.fromarray(cells).resize(SIZE, Image.Resampling.BICUBIC).save(folder / f"{seed}.jpg")


def milliseconds(times: list[float]) -> list[int]:
    return [round(1000 * value) for value in np.percentile(times, [50, 99])]
