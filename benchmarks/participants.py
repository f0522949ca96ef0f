"""Many simulated participants at once, at a server that is killed under them."""

import contextlib
import itertools
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
import numpy as np

import semblant
from benchmarks.common import ms, table
from benchmarks.web import connect, draw, milliseconds, serving

# Each simulated participant gives up after so many seconds.
PATIENCE = 900


@dataclass(frozen=True)
class Outcome:
    answers: int
    kills: int
    retries: int
    lost: int
    """Judgements that the studies lack, and saved work that was found to have gone back."""
    misplaced: int
    """Judgements that a study has under the name of someone who did not make them."""
    times: list[float]


class Person:
    """Acts as the page does, and knows each picture only by its bytes."""

    def __init__(self, url: str, plan: dict[str, Any], code: str, ids: dict[bytes, str]) -> None:
        self.http, self.plan, self.code, self.ids = connect(url), plan, code, ids
        self.random, self.deadline = random.Random(code), time.monotonic() + PATIENCE
        self.path = f"/sorting/{plan['link']}"
        self.said: list[tuple[object, ...]] = []
        self.times: list[float] = []
        self.has_started = self.has_finished = False
        self.retries = self.setbacks = 0

    def take_part(self) -> None:
        with contextlib.closing(self.http):
            # The status is 409 if a start was committed and its reply was lost.
            self.call("POST", "/sorts", {"code": self.code}, allowed=409)
            own = "/sorts/" + self.call("POST", "/resume", {"code": self.code}).json()["key"]
            self.has_started = True
            given = self.call("GET", own).json()
            seen = [
                self.ids[self.call("GET", f"{own}/pictures/{place}").content]
                for place in range(given["pictures"])
            ]
            if self.plan["task"] == "sort":
                self.sort(own, seen)
            else:
                self.answer(own, [[seen[place] for place in trial] for trial in given["trials"]])
            self.call("POST", f"{own}/finish")
            self.has_finished = True

    def sort(self, own: str, seen: list[str]) -> None:
        groups: list[dict[str, Any]] = [{"name": f"{self.code} {n}", "pictures": []} for n in "abc"]
        for place, item in enumerate(seen):
            group = groups[place] if place < len(groups) else self.random.choice(groups)
            group["pictures"].append(place)
            self.said.append((item, group["name"]))
            self.save(own, "arrangement", {"moves": place + 1, "groups": groups})

    def answer(self, own: str, trials: list[list[str]]) -> None:
        given = []
        for items in trials:
            if self.plan["task"] == "rating":
                given.append(self.random.randint(1, 7))
                self.said.append((*items, given[-1]))
            else:
                given.append(self.random.randint(1, 2))
                self.said.append((items[0], items[given[-1]], items[3 - given[-1]]))
            self.save(own, "answers", {"moves": len(given), "given": given})

    def save(self, own: str, kind: str, work: dict[str, Any]) -> None:
        """Work is sent whole, which would hide a loss, so what is there is read back first."""
        self.setbacks += self.call("GET", own).json()[kind]["moves"] != work["moves"] - 1
        reply = self.call("PUT", own if kind == "arrangement" else f"{own}/answers", work)
        self.times.append(reply.elapsed.total_seconds())

    def call(
        self, method: str, path: str, body: object = None, allowed: int = 0
    ) -> httpx2.Response:
        while time.monotonic() < self.deadline:
            with contextlib.suppress(httpx2.TransportError):
                reply = self.http.request(method, self.path + path, json=body)
                return reply if reply.status_code == allowed else reply.raise_for_status()
            self.retries += 1
            time.sleep(0.5)
        raise TimeoutError(f"{self.code} gave up")


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        found = simulate(Path(folder), people=200, pictures=60, each=15)
    counts = [found.answers, found.kills, found.retries, found.lost, found.misplaced]
    table(
        "200 simulated participants at once",
        ["Answers", "Kills", "Retries", "Lost", "Misplaced", "Median save, ms", "99th percentile"],
        [[*counts, *milliseconds(found.times)]],
    )
    few, many = np.median(finishes(1010)[10:].reshape(-1, 100)[[0, -1]], axis=1)
    table(
        "A participant's Finish, after a sort of 60 pictures",
        ["After 10 to 110 others", "After 910 to 1,010", "Ratio"],
        [[ms(few), ms(many), many / few]],
    )


def finishes(people: int) -> np.ndarray:
    """The time of each Finish, as people take part one after another."""
    groups = [{"pictures": list(range(n, 60, 3))} for n in range(3)]
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(_store(Path(folder), 60)) as url,
        connect(url) as http,
    ):
        path, times = f"/sorting/{_prepare(url, 60)[0][0]['link']}/sorts", []
        for _ in range(people):
            own = f"{path}/{http.post(path).json()['key']}"
            http.put(own, json={"moves": 1, "groups": groups})
            times.append(http.post(f"{own}/finish").raise_for_status().elapsed.total_seconds())
    return np.array(times)


def simulate(folder: Path, *, people: int, pictures: int, each: int) -> Outcome:
    """The server is killed while they start, while they answer, and while they finish."""
    store = _store(folder, pictures)
    with ThreadPoolExecutor(people) as pool, contextlib.ExitStack() as server:
        url = server.enter_context(serving(store))
        plans, ids = _prepare(url, each)
        crowd = [Person(url, plans[n % len(plans)], f"P{n:03}", ids) for n in range(people)]
        running = [pool.submit(person.take_part) for person in crowd]
        stages: list[Callable[[Person], float]] = [
            lambda person: person.has_started,
            lambda person: len(person.times) / each,
            lambda person: person.has_finished,
        ]
        kills = 0
        for share_done in stages:
            while sum(map(share_done, crowd)) < people / 3 and not all(r.done() for r in running):
                time.sleep(0.005)
            kills += not all(r.done() for r in running)
            server.close()
            server.enter_context(serving(store, int(url.rpartition(":")[2])))
        for person in running:
            person.result()

    said = Counter((p.plan["study"], p.code, *judgement) for p in crowd for judgement in p.said)
    with semblant.open(store) as collection:
        studies = [collection.studies.get(row["name"]) for row in collection.studies.list()]
    kept = Counter((study.name, *record) for study in studies for record in study.records())
    return Outcome(
        answers=said.total(),
        kills=kills,
        retries=sum(person.retries for person in crowd),
        lost=(said - kept).total() + sum(person.setbacks for person in crowd),
        misplaced=(kept - said).total(),
        times=[time for person in crowd for time in person.times],
    )


def _store(folder: Path, pictures: int) -> Path:
    draw(folder / "photos", itertools.count(), pictures)
    with semblant.open(folder / "store", create=True) as collection:
        collection.index(folder / "photos", views="yuv/histogram", jobs=1)
    return folder / "store"


def _prepare(url: str, each: int) -> tuple[list[dict[str, Any]], dict[bytes, str]]:
    """A study of each kind, and the id of each picture by its bytes."""
    with connect(url) as http:
        items = http.get("/items").json()["items"]
        ids = {http.get(f"/items/{i['number']}/picture").content: i["id"] for i in items}
        plan = {"items": [item["number"] for item in items]}
        sizes = {"sort": "batch", "triplet": "trials", "rating": "trials"}
        bodies = [plan | {"study": task, "task": task, size: each} for task, size in sizes.items()]
        return [http.post("/studies", json=body).json() for body in bodies], ids
