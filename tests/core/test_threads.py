"""One collection serves several threads."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pictures
import semblant

VIEWS = ["yuv/histogram", "mrsar/gaussian"]


@pytest.fixture(params=[":memory:", "store"])
def shared(request, registry):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    with semblant.open(request.param, create=True, registry=registry) as collection:
        yield collection
    sys.setswitchinterval(interval)


def together(*jobs):
    start = threading.Barrier(len(jobs))

    def run(job):
        start.wait()
        return job()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def test_searches_at_once_give_what_each_gives_alone(shared, photos):
    shared.index(photos, views=VIEWS, jobs=1)
    queries = [pictures.encoded(pictures.picture(name, 9)) for name in pictures.CLASSES]

    def search():
        return [shared.search(query).rows() for query in queries]

    assert together(*[search] * 4) == [search()] * 4


def test_readers_see_whole_writes_and_no_write_is_lost(shared):
    shared.add_vectors("mine", ["first", "second"], np.eye(2))

    def write(name):
        for number in range(10):
            pair = [f"{name}-{number}-{side}" for side in "ab"]
            shared.add_vectors("mine", pair, np.ones((2, 2)))

    def read():
        return [pictures.ids(shared.search(vector=[1, 0], k=99)) for _ in range(15)]

    *_, ours, theirs = together(lambda: write("x"), lambda: write("y"), read, read)
    assert {(found[0], len(found) % 2) for found in ours + theirs} == {("first", 0)}
    assert (len(shared), shared.upkeep.check().rows()) == (42, [])


def test_threads_add_images_to_an_empty_collection_at_once(shared):
    def adding(name):
        images = [(f"{name}/{seed}", pictures.picture(name, seed)) for seed in range(3)]
        return lambda: shared.add(images, views=VIEWS).added

    assert together(*map(adding, pictures.CLASSES)) == [3, 3, 3]
    assert [view["name"] for view in shared.info().views] == VIEWS
    assert sorted(pictures.ids(shared.search("grass/0", k=2))) == ["grass/1", "grass/2"]
