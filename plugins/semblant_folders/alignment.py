"""Telling which of an edited file's parts are its old ones, wherever they now lie in it."""

import io
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from semblant import Array, CollectionSnapshot, Item
from semblant.utils import parts

# A preview's longer side, and the side at which lines of different text still differ.
_PREVIEW, _DETAIL = 384, 96


def preview_of(data: bytes, snapshot: CollectionSnapshot) -> bytes:
    reader, file = snapshot.reader, io.BytesIO()
    small = replace(reader, decoding=replace(reader.decoding, max_side=_PREVIEW))
    small.read(data).image.save(file, "JPEG")
    return file.getvalue()


def identical(old: Sequence[Item], digests: Mapping[str, bytes]) -> dict[Item, str]:
    """For the parts whose content is as it was, their new fragments. Twins keep their order."""
    if all(digests.get(parts.split(item.path)[1]) == item.digest for item in old):
        return {item: parts.split(item.path)[1] for item in old}
    free = defaultdict[bytes, deque[str]](deque)
    for fragment, digest in digests.items():
        free[digest].append(fragment)
    return {item: free[item.digest].popleft() for item in old if free[item.digest]}


def edited(
    old: Sequence[Item],
    previews: Mapping[str, bytes],
    likeness: float,
    snapshot: CollectionSnapshot,
) -> dict[Item, str]:
    """The same for parts that only look as they did: a renumbered page, or a frame coded again."""
    items, found = snapshot.items, dict[Item, str]()
    ours = {item: _detail(preview) for item in old if previews and (preview := items.preview(item))}
    theirs = {fragment: _detail(preview) for fragment, preview in previews.items()} if ours else {}
    count = -1
    while ours and theirs and count < (count := len(found)):
        rows, columns = [*ours], [*theirs]
        matcher = cv2.BFMatcher(crossCheck=True)
        for match in matcher.match(np.array([*ours.values()]), np.array([*theirs.values()])):
            item, fragment = rows[match.queryIdx], columns[match.trainIdx]
            if ours[item] @ theirs[fragment] >= likeness and items.is_edit(
                item, previews[fragment]
            ):
                found[item] = fragment
                del ours[item], theirs[fragment]
    return found


def _detail(preview: bytes) -> Array:
    """Of length 1. Each row's mean is taken out, as all pages of a book have the same lines."""
    grey = Image.open(io.BytesIO(preview), formats=["JPEG"]).convert("L")
    small = np.asarray(grey.resize((_DETAIL, _DETAIL), Image.Resampling.BOX), np.float32)
    small = small - small.mean(axis=1, keepdims=True)
    small -= small.mean(axis=0)
    return np.asarray(small.ravel() / (np.linalg.norm(small) + 1))
