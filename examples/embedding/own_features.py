"""Bring your own feature arrays. No image is ever read."""

import numpy as np

import semblant

random = np.random.default_rng(0)
features = random.normal(size=(1000, 32))
ids = [f"sku-{number}" for number in range(len(features))]

with semblant.open("products.semblant", create=True) as products:
    products.add_vectors("mine", ids, features)

with semblant.open("products.semblant") as products:
    query = features[7] + random.normal(0, 0.1, 32)
    hits = products.search(vector=query, views="mine", criterion="euclidean", k=5)
    neighbours = products.search("sku-7", views="mine", criterion="cosine", k=3)

print([hit.id for hit in hits], [hit.id for hit in neighbours])
nearest = np.linalg.norm(features - query, axis=1).argsort()[:5]
assert [hit.id for hit in hits] == [ids[row] for row in nearest]
