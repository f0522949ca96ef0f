"""One collection serves several threads, as in a web server, while it grows."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

import semblant

features = np.random.default_rng(0).normal(size=(200, 16))
ids = [f"item-{number}" for number in range(len(features))]

with semblant.open("served.semblant", create=True) as served, ThreadPoolExecutor(4) as pool:
    served.add_vectors("mine", ids[:100], features[:100])
    growing = pool.submit(served.add_vectors, "mine", ids[100:], features[100:])
    best = list(pool.map(lambda row: served.search(vector=row, k=1)[0].id, features[:100]))
    growing.result()
    print(f"{len(best)} searches, while the collection grew to {len(served)}")
    assert (best, len(served)) == (ids[:100], 200)
