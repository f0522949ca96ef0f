"""Whether a file's new content is an edit of its old one, as far as their previews show."""

import io

import numpy as np
from PIL import Image

from semblant.utils.arrays import Array

_FREQUENCIES = 12
# Unrelated pictures differ in half of the bits, give or take a twentieth.
_MOST_DIFFERING = 0.25
_LEAST_CONTRAST = 1.0
_LEAST_MATCHES = 8
_LEAST_CORRELATION = 0.85


def fingerprint(preview: bytes) -> bytes:
    """A perceptual hash, from which no picture can be made. It is empty for one flat colour."""
    return _hash(_grey(preview))


def is_edit(
    preview: bytes, old_preview: bytes | None, old_fingerprint: bytes | None
) -> bool | None:
    """None if there is nothing to go by. Only the old preview can show that it is a crop."""
    before = fingerprint(old_preview) if old_preview else old_fingerprint
    new = _grey(preview)
    if preview == old_preview:
        return True
    if before is None or not (before or _hash(new)):
        return None
    if not (before and _hash(new)):
        return False
    turned = (np.rot90(side, turns) for side in (new, new[:, ::-1]) for turns in range(4))
    differing = min((int.from_bytes(before) ^ int.from_bytes(_hash(t))).bit_count() for t in turned)
    if differing <= _MOST_DIFFERING * _FREQUENCIES**2:
        return True
    return old_preview is not None and any(
        _overlaps(_grey(old_preview), side) for side in (new, new[:, ::-1])
    )


def _grey(preview: bytes) -> Array:
    return np.asarray(Image.open(io.BytesIO(preview), formats=["JPEG"]).convert("L"))


def _hash(grey: Array) -> bytes:
    if grey.std() < _LEAST_CONTRAST:
        return b""
    waves = np.arange(1, _FREQUENCIES + 1)[:, None] * np.pi
    rows, columns = (np.cos(waves * (np.arange(side) + 0.5) / side) for side in grey.shape)
    return np.packbits(rows @ (grey - grey.mean()) @ columns.T > 0).tobytes()


def _overlaps(old: Array, new: Array) -> bool:
    """Whether keypoints lay one on the other, as after a crop or a tilt, and the detail then agrees."""
    import cv2

    sift = cv2.SIFT.create(contrastThreshold=0.01)
    (ours, our_codes), (theirs, their_codes) = (
        sift.detectAndCompute(np.ascontiguousarray(grey), None) for grey in (old, new)
    )
    if min(len(ours), len(theirs)) < _LEAST_MATCHES:
        return False
    nearest = cv2.BFMatcher().knnMatch(our_codes, their_codes, k=2)
    points = {
        theirs[a.trainIdx].pt: ours[a.queryIdx].pt
        for a, b in nearest
        if a.distance < 0.8 * b.distance
    }
    if len(points) < _LEAST_MATCHES:
        return False
    transform, inliers = cv2.estimateAffine2D(np.array([*points]), np.array([*points.values()]))
    if transform is None or inliers.sum() < _LEAST_MATCHES:
        return False
    laid, shown = (
        cv2.warpAffine(layer, transform, old.shape[::-1]) for layer in (new, np.ones_like(new))
    )
    inside = cv2.erode(shown, np.ones((9, 9), np.uint8)) > 0
    # A shared logo or caption is too small a part of both.
    share = inside.sum() / min(old.size, new.size * abs(np.linalg.det(transform[:, :2])) + 1)
    if share < 0.4 or inside.sum() < 256:
        return False
    first, second = (
        (cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 3))[inside]
        for grey in (old.astype(np.float32), laid.astype(np.float32))
    )
    return bool(
        first @ second > _LEAST_CORRELATION * np.linalg.norm(first) * np.linalg.norm(second)
    )
