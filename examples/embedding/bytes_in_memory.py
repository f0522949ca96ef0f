"""Search inside another program: a private registry, a store in memory, and images as bytes."""

import io

import numpy as np
from PIL import Image
from skimage import data

import semblant


class Chromaticity(semblant.Extractor):
    """The shares of red and of green in each pixel, which dim light does not change."""

    def extract(self, image):
        rgb = image.rgb[::4, ::4].reshape(-1, 3) + 1.0
        return (rgb / rgb.sum(axis=1, keepdims=True))[:, :2]


class Plugin:
    @semblant.hookimpl
    def register_extractors(self, extractors):
        extractors.add("chromaticity", Chromaticity)


def jpeg(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(file, "JPEG")
    return file.getvalue()


uploads = {"cat": data.chelsea(), "cup": data.coffee(), "rocket": data.rocket()}

with semblant.open(":memory:", registry=semblant.Registry([Plugin()])) as shop:
    report = shop.add(
        [(sku, jpeg(pixels)) for sku, pixels in uploads.items()],
        views="chromaticity/gaussian",
        jobs=2,
    )
    hits = shop.search(jpeg(uploads["cup"] * 0.6))

for hit in hits:
    print(hit.rank, hit.id, round(hit.distance, 3))
assert (report.added, hits[0].id) == (3, "cup")
assert "chromaticity" not in semblant.Registry().extractors.names()
