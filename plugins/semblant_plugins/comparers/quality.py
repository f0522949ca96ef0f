"""Which of two copies is nearer to the original: in detail, and in what compression took."""

import functools
import io
from collections.abc import Iterable

import cv2
import numpy as np
from PIL import Image

from semblant import Array, PictureFile
from semblant_plugins.comparers.boxes import INWARDS, WHOLE, absolute, corners, spans, whole_size
from semblant_plugins.comparers.difference import sharper
from semblant_plugins.comparers.planes import blurred, resampled, resized
from semblant_plugins.comparers.registration import Overlay
from semblant_plugins.decoders.jpeg import JpegFile

_WAVES = (0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (1, 2), (2, 1)
_STEPS = np.arange(3, 100)
_BLOCKS, _FEW_BLOCKS, _BINS_A_LEVEL = 2048, 20, 4
# Neither states a step. These are about those of a JPEG that errs as much.
_PALETTE_STEP, _LOSSY_STEP = 16.0, 10.0
_WINDOW, _EDGE_REACH, _BANDS = 512, 32, 8
_ENLARGERS = Image.Resampling.NEAREST, Image.Resampling.BILINEAR, Image.Resampling.LANCZOS
_STEP_NOISE, _ROUNDING = 0.03, 0.1
_BLUR, _BLURRED = 1.15, 4


def _table(file: PictureFile) -> list[int] | None:
    """A JPEG's quantisation steps for brightness."""
    if file.format not in ("JPEG", "MPO"):
        return None
    tables = JpegFile(io.BytesIO(file.data)).quantization
    return tables[min(tables)]


def stated_step(file: PictureFile) -> float:
    """How coarsely the file's own format quantised the picture, as a JPEG's step; 0 if not at all."""
    if table := _table(file):
        return float(np.mean([table[8 * y + x] for y, x in _WAVES]))
    if file.mode == "P":
        return _PALETTE_STEP
    is_lossy_webp = file.format == "WEBP" and b"VP8L" not in file.data[:4096]
    return _LOSSY_STEP if is_lossy_webp or file.format in ("AVIF", "HEIF") else 0.0


def hidden_step(luma: Array) -> float:
    """The step of a JPEG that the pixels have been through, whatever they are saved as now.

    Its coefficients still lie on a lattice (Fan and de Queiroz, 2003). A picture that was turned
    or mirrored since has its blocks counted from another corner.
    """
    height, width = luma.shape
    corners = {(y, x) for y in (0, height % 8) for x in (0, width % 8)}
    return max(_lattice_step(luma[y:, x:]) for y, x in corners)


def _lattice_step(luma: Array) -> float:
    down, across = luma.shape[0] // 8, luma.shape[1] // 8
    tiles = luma[: 8 * down, : 8 * across].reshape(down, 8, across, 8).swapaxes(1, 2)
    stride = int(np.sqrt(down * across / _BLOCKS)) + 1
    blocks = tiles[::stride, ::stride].reshape(-1, 8, 8).astype(np.float32)
    # Clipping moves a block off the lattice, and drawn shapes repeat a few blocks by themselves.
    blocks = blocks[(blocks.min(axis=(1, 2)) > 0) & (blocks.max(axis=(1, 2)) < 255)]
    basis = cv2.dct(np.eye(8, dtype=np.float32), flags=cv2.DCT_ROWS).T
    coefficients = basis @ blocks @ basis.T
    counted, waves = _lattices()
    steps = []
    for y, x in _WAVES:
        places = (np.unique(np.abs(coefficients[:, y, x])) * _BINS_A_LEVEL).round().astype(int)
        counts = np.bincount(places, minlength=len(waves))[: len(waves)].astype(np.float32)
        fits = counts @ waves / (counts @ counted + _FEW_BLOCKS)
        # A lattice also fits every divisor of its step.
        steps.append(_STEPS[fits > max(0.3, 0.8 * fits.max())].max(initial=0))
    return float(np.mean(steps)) if np.count_nonzero(steps) > len(steps) / 2 else 0.0


@functools.cache
def _lattices() -> tuple[Array, Array]:
    """For each size of coefficient and each step: whether it rounds to over 0, and how well it fits."""
    values = np.arange(256 * _BINS_A_LEVEL)[:, None] / _BINS_A_LEVEL
    counted = (values > _STEPS / 2).astype(np.float32)
    return counted, counted * np.cos(2 * np.pi * values / _STEPS, dtype=np.float32)


def advantages(overlay: Overlay, steps: tuple[float, float]) -> tuple[float, float]:
    """The energy of the detail that each picture has and the other lacks, after their JPEG `steps`.

    More pixels count only for what enlarging the other would not give. So an enlargement loses.
    """
    patches = _patches(overlay)
    ours, theirs = map(_spectrum, patches)
    down, across = np.minimum(ours.shape, theirs.shape)
    bands = np.maximum.outer(np.arange(down) * _BANDS // down, np.arange(across) * _BANDS // across)
    bands[0, 0] = _BANDS  # The mean brightness is no detail.
    a, b = ours[:down, :across], theirs[:down, :across]
    aa, ab, bb = (np.bincount(bands.ravel(), p.ravel())[:-1] + 1e-9 for p in (a * a, a * b, b * b))

    finer = _finer(*patches), _finer(*patches[::-1])
    top = aa[_BANDS // 2 :].sum(), bb[_BANDS // 2 :].sum()

    def advantage(own: int, energy: Array, other: Array) -> float:
        noise = _STEP_NOISE * steps[own] ** 2
        # Enlarging weakens the finest waves only a little. Sharpening must not count for more.
        weakened = (np.maximum(ab / other - 1, 0) ** 2 * other).sum()
        softened = min(10 * weakened, top[1 - own] / 5)
        # What the other does not explain may be the other's loss, or else noise or aliasing.
        lost = (energy - ab**2 / other).sum() - 3 * noise - finer[1 - own]
        is_cleaner = steps[own] < steps[1 - own] or top[own] > _BLURRED * top[1 - own]
        return float(max(finer[own] - noise, finer[own] / 8) + softened + is_cleaner * max(lost, 0))

    return advantage(0, aa, bb), advantage(1, bb, aa)


def picked(overlay: Overlay) -> int:
    """1 if the second was resized from the first by nearest neighbours, -1 for the reverse, or 0.

    Its aliasing would otherwise pass for detail.
    """
    planes = overlay.first.luma, overlay.second.luma
    small, large = sorted(planes, key=np.size)

    def error(source: Array, target: Array, ways: Iterable[Image.Resampling], picks: bool) -> float:
        size = target.shape[::-1]
        made = [resized(source, WHOLE, size, way) for way in ways]
        # OpenCV picks other pixels than Pillow does.
        made += [cv2.resize(source, size, interpolation=cv2.INTER_NEAREST)] if picks else []
        return (
            min(cv2.norm(m.astype(target.dtype), target, cv2.NORM_L2SQR) for m in made)
            / target.size
        )

    smoothed = error(large, small, [Image.Resampling.LANCZOS], False)
    if 2 * error(large, small, [Image.Resampling.NEAREST], True) >= smoothed:
        return 0
    # Picking from an enlargement can give the original back too.
    is_enlarged = error(small, large, (*_ENLARGERS, Image.Resampling.BICUBIC), True) < smoothed / 2
    return 1 if (small if is_enlarged else large) is planes[0] else -1


def less_blurred(overlay: Overlay, steps: tuple[float, float]) -> int:
    """Of two pictures of one size: 1 if the second is clearly blurred, -1 if the first is, or 0."""
    ours, theirs = (blurred(patch, 0.7) for patch in _patches(overlay, alike=True))
    edges = [cv2.norm(cv2.Laplacian(patch, cv2.CV_32F), cv2.NORM_L2SQR) for patch in (ours, theirs)]
    # Coarse compression adds edges of its own.
    more = [edges[n] > _BLURRED * edges[1 - n] + ours.size * steps[n] ** 2 / 50 for n in (0, 1)]
    return int(more[0]) - int(more[1]) or sharper(ours, theirs, _BLUR)


def earlier(overlay: Overlay, files: tuple[PictureFile, PictureFile]) -> int:
    """Of two pictures of one size: 1 if the second was made from the first, -1 for the reverse, or 0.

    If the coarser JPEG was made from the other file, they differ by what it loses. If they differ
    by far less, the other has its losses too, and some of its own.
    """
    ours, theirs = _patches(overlay, alike=True)
    steps = [stated_step(file) for file in files]
    coarser = int(steps[1] > steps[0])
    if steps[0] == steps[1] or not _table(files[coarser]):
        return 0
    finer = (ours, theirs)[1 - coarser]
    losses = [_loss(finer, _table(file)) for file in files]
    is_derived = np.mean((ours - theirs) ** 2) > max(np.sqrt(np.prod(losses)), losses[coarser] / 3)
    return 1 if is_derived == bool(coarser) else -1


def _loss(patch: Array, table: list[int] | None) -> float:
    """The mean square error of saving a patch with a JPEG's table, off any earlier blocks."""
    if table is None:
        return 0.0
    shifted = np.pad(patch.round().clip(0, 255).astype(np.uint8), (3, 0), "edge")
    Image.fromarray(shifted).save(file := io.BytesIO(), "JPEG", qtables=[table])
    return float(np.mean((np.asarray(Image.open(file), dtype=np.float32) - shifted) ** 2))


def _patches(overlay: Overlay, *, alike: bool = False) -> tuple[Array, Array]:
    """The same window of both, each in its own pixels, where there is most detail."""
    window = np.minimum(_WINDOW / np.maximum(*overlay.sizes), 1)
    slopes = np.abs(cv2.Laplacian(overlay.reduced(64)[0], cv2.CV_32F))
    cells = np.array(slopes.shape[::-1])
    sums = cv2.blur(slopes, whole_size(window * cells), borderType=cv2.BORDER_CONSTANT)
    corner = ((np.add(cv2.minMaxLoc(sums)[3], 0.5) / cells) - window / 2).clip(0, 1 - window)
    shares = np.concatenate([corner, corner + window])
    is_swapped = np.prod(overlay.sizes[0]) < np.prod(overlay.sizes[1])
    fine = overlay.swapped() if is_swapped else overlay
    ours, theirs = (corners(planes.size) for planes in (fine.first, fine.second))
    # Resampling would take some of the finest detail, so the edges go where pixels end in both.
    edges = (absolute(shares, fine.boxes[1]) * theirs).round()
    reach = np.minimum(_EDGE_REACH, corners(spans(edges)) // 8)
    tried = (edges + np.minimum(np.arange(_EDGE_REACH)[:, None], reach) * INWARDS) / theirs
    others = absolute(tried, fine.place) * ours
    best = np.abs(others - others.round()).round(1).argmin(axis=0), np.arange(4)
    second = fine.second.cropped(tried[best]).luma.astype(np.float32)
    if alike:
        first = resampled(fine.first.luma, others[best] / ours, second.shape[::-1])
    else:
        first = fine.first.cropped(others[best] / ours).luma.astype(np.float32)
    return (second, first) if is_swapped else (first, second)


def _spectrum(patch: Array) -> Array:
    """Scaled so that a wave has the same coefficient at any size."""
    from scipy.fft import dctn

    return np.asarray(dctn(patch, norm="ortho") / np.sqrt(patch.size))


def _finer(patch: Array, other: Array) -> float:
    """The energy of the waves that are too fine for `other`, and that enlarging it does not make."""
    if np.less_equal(patch.shape, other.shape).all():
        return 0.0
    energies = []
    for enlarged in (0, *(resampled(other, WHOLE, patch.shape[::-1], way) for way in _ENLARGERS)):
        spectrum = _spectrum(patch - enlarged)
        spectrum[: other.shape[0], : other.shape[1]] = 0
        energies.append(float(np.vdot(spectrum, spectrum)))
    return max(min(energies) - _ROUNDING, 0) + 1e-6
