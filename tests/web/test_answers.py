"""Hits are worked out once, are never stale, and are not worked out for a client that has left."""

import json
import queue
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx2
import pytest

import pictures
import semblant


class Searches:
    """Notes each search that the library is asked for, by its `k`. It waits until `may_run` is set."""

    def __init__(self):
        self.started, self.may_run = queue.Queue(), threading.Event()

    def of(self, search):
        def noted(*arguments, k, **options):
            self.started.put(k)
            assert self.may_run.wait(60)
            return search(*arguments, k=k, **options)

        return noted


@pytest.fixture
def searches(monkeypatch):
    searches = Searches()
    monkeypatch.setattr(semblant.Collection, "search", searches.of(semblant.Collection.search))
    yield searches
    searches.may_run.set()


def asking(k, **more):
    return {"like": [{"image": 0}], "k": k, **more}


def test_hits_are_kept_until_the_collection_changes(client, collection, photos, searches):
    def best(**more):
        return client.post("/api/search", json=asking(1, **more)).json()["hits"][0]["item"]["id"]

    searches.may_run.set()
    first = best()
    collection.records.put("web/notes", "a participant's move", 1)
    assert (best(), searches.started.qsize()) == (first, 1)

    collection.add({"copy": (photos / "brick/0.png").read_bytes()})
    assert best() == best(where="rating is missing") == "copy"
    collection.fields.set({"copy": {"rating": 3}})
    assert best(where="rating is missing").startswith("brick/")
    collection.add({"copy": pictures.picture("water")})
    assert best().startswith("brick/")


@pytest.mark.slow
def test_only_searches_that_are_new_and_still_wanted_wait_for_a_turn(collection, site, searches):
    address = urlsplit(site.url)
    with httpx2.Client(base_url=site.url, timeout=60) as http, ThreadPoolExecutor(6) as pool:

        def search(k):
            return len(http.post("/api/search", json=asking(k)).json()["hits"])

        searches.may_run.set()
        assert (search(1), searches.started.get()) == (1, 1)
        searches.may_run.clear()
        waiting = pool.map(search, [2, 3, 2, 3, 2, 3])
        assert {searches.started.get(timeout=60) for _ in range(2)} == {2, 3}

        # Both turns are taken.
        with socket.create_connection((address.hostname, address.port)) as leaving:
            body = json.dumps(asking(4))
            head = (
                f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
            )
            leaving.sendall(f"POST /api/search HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
            assert search(1) == 1
        assert search(1) == 1

        searches.may_run.set()
        assert [*waiting, search(5)] == [2, 3, 2, 3, 2, 3, 5]
    site.restart()
    assert list(searches.started.queue) == [5]
