"""The bytes that a picture takes on disk in the default views, with its preview and its indexes."""

import collections
import functools
import re
import shutil
from dataclasses import replace
from unittest import mock

import numpy as np

import semblant
from benchmarks.common import at_most, data, scratch, table
from semblant.utils.digests import digest_of
from semblant.views import calibration
from semblant_approximate import stage

SMALL, LARGE = 8192, 32_768
# About as many as `index` commits at once.
_AT_ONCE = 200
_CACHES = {"segment": "Scans", "words": "Keypoints' files", "lists": "Sketches"}


def run() -> None:
    with semblant.open(scratch() / "size-real", create=True) as real:
        files = [*data("corel").glob("*/*"), *data("objects/things/photos").iterdir()]
        real.index(sorted(files)[::3], jobs=1)
    shutil.rmtree(path := scratch() / "size", ignore_errors=True)
    with semblant.open(shutil.copytree(real.path, path)) as collection:
        rows = [measured(collection, SMALL, f"{SMALL:,}")]
        with mock.patch.object(stage, "VERY_LARGE", LARGE):
            rows.append(measured(collection, LARGE, f"{LARGE:,}, as from 250,000 on"))
    header = ["Items", "Models", "Previews", "The store's other pages", *_CACHES.values()]
    table("KB a picture", [*header, "In all", "Goal"], rows)


def measured(collection: semblant.Collection, count: int, name: str) -> list:
    repeat = functools.partial(_repeat, count)
    while len(collection) < count:
        collection._workspace.write(repeat)
    collection._workspace.write(calibration.renew)
    collection.prepare()
    sizes = collections.Counter[str]()
    with collection.snapshot() as snapshot:
        for key in list(snapshot.kv.keys("")):
            sizes[key.partition("/")[0]] += len(snapshot.kv.get(key))
    store = (collection.path / "data.mdb").stat().st_size
    for file in collection.path.glob("cache/*"):
        sizes[re.search("words|lists|$", file.name)[0] or "segment"] += file.stat().st_size
    kept = [sizes["view"], sizes["preview"]]
    parts = np.array([*kept, store - sum(kept), *map(sizes.__getitem__, _CACHES)]) / count / 1000
    return [name, *(f"{size:.1f}" for size in (*parts, parts.sum())), at_most(parts.sum(), 25)]


def _repeat(count: int, snapshot: object) -> None:
    """Commit some of the real pictures again, as new items."""
    items, held = snapshot.items, snapshot.manifest.count
    old = items.get(
        np.random.default_rng(held).permutation(min(held, 400))[: min(_AT_ONCE, count - held)]
    )
    ids = (f"again/{held + n:07}.jpg" for n in range(len(old)))
    new = [
        replace(item, number=items.new_number(), id=name, path=name, digest=digest_of(name))
        for item, name in zip(old, ids, strict=True)
    ]
    for item, source in zip(new, old, strict=True):
        items.enter(item)
        items.put_preview(item.number, items.preview(source))
    items.put(new)
    sources, numbers = (np.array([item.number for item in own]) for own in (old, new))
    for view in snapshot.manifest.views:
        snapshot.put_statistics(view, numbers, snapshot.statistics(view).get(sources)[1])
