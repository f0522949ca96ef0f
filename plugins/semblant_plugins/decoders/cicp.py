"""From colour that is stated by the code points of ITU-T H.273, HDR included, to sRGB."""

import struct
from typing import NamedTuple

import numpy as np
from PIL import Image

from semblant import Array

LINEAR, PQ, HLG = 8, 16, 18
_SRGB, _SRGB_CURVE = 1, 13
_D65, _ILLUMINANT_C = (0.3127, 0.3290), (0.310, 0.316)
_P3 = (0.680, 0.320), (0.265, 0.690), (0.150, 0.060)
# Red, green, blue and white. Those of standard television, 5 to 7, are near enough to sRGB, and
# encoders state them for sRGB pictures.
_PRIMARIES = {
    _SRGB: ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060), _D65),
    4: ((0.67, 0.33), (0.21, 0.71), (0.14, 0.08), _ILLUMINANT_C),
    8: ((0.681, 0.319), (0.243, 0.692), (0.145, 0.049), _ILLUMINANT_C),
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046), _D65),
    11: (*_P3, (0.314, 0.351)),
    12: (*_P3, _D65),
}
_GAMMAS = {4: 2.2, 5: 2.8, LINEAR: 1.0, 17: 2.6}
# In nits: the white of paper in an HDR picture (ITU-R BT.2408), and HLG's reference display.
_WHITE, _HLG_PEAK = 203, 1000
_KNEE, _OVERSHOOT = 0.5, 1.15
_STEPS, _BLOCK = 1 << 14, 1 << 16


class Colours(NamedTuple):
    primaries: int = _SRGB
    transfer: int = _SRGB_CURVE

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (PQ, HLG)

    @property
    def is_srgb(self) -> bool:
        """Television's curves count as sRGB's, as they do in browsers."""
        is_wide = self.primaries != _SRGB and self.primaries in _PRIMARIES
        return not (is_wide or self.is_hdr or self.transfer in _GAMMAS)


def in_profile(profile: bytes | None) -> Colours | None:
    """An ICC profile's `cicp` tag, which is there because its curves cannot describe HDR."""
    if profile is None or len(profile) < 132:
        return None
    count = min(int.from_bytes(profile[128:132]), (len(profile) - 132) // 12)
    for name, start, _ in struct.iter_unpack(">4sII", profile[132 : 132 + 12 * count]):
        if name == b"cicp" and start + 10 <= len(profile):
            return Colours(profile[start + 8], profile[start + 9])
    return None


def reduced(values: Array, least: tuple[int, int]) -> Array:
    """Smaller, but still twice `least`, as converting colour costs far more than this."""
    factor = min(values.shape[1] // least[0], len(values) // least[1]) // 2
    if factor < 2:
        return values
    import cv2

    size = values.shape[1] // factor, len(values) // factor
    return cv2.resize(values, size, interpolation=cv2.INTER_AREA)


def to_srgb(values: Array, white: float, colours: Colours, *, soften: bool = False) -> Image.Image:
    """`values`, from 0 to `white`, are grey or RGB, with or without opacity.

    What is brighter than white is compressed in HDR, or if asked to `soften`, and else clipped.
    """
    values = values.reshape(*values.shape[:2], -1)
    bands = 3 if values.shape[2] >= 3 else 1
    peak = 1.0
    if soften or colours.is_hdr:
        sample = values[:: len(values) // 256 + 1, :: values.shape[1] // 256 + 1, :bands]
        brightest = _light(sample, white, colours).max(axis=2)
        peak = float(np.percentile(brightest, 99.5)) / _OVERSHOOT
    light = np.linspace(0, 1, _STEPS + 1)
    coded = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    table = (coded * 255).round().astype(np.uint8)
    result, rows = np.empty(values.shape, np.uint8), max(1, _BLOCK // values.shape[1])
    for top in range(0, len(values), rows):
        block, out = values[top : top + rows], result[top : top + rows]
        light = _compressed(_light(block[..., :bands], white, colours), peak)
        out[..., :bands] = table[(light.clip(0, 1) * _STEPS + 0.5).astype(np.uint16)]
        out[..., bands:] = (block[..., bands:] * (255 / white)).round().clip(0, 255)
    return Image.fromarray(result[..., 0] if values.shape[-1] == 1 else result)


def linear(coded: Array) -> Array:
    """The light that sRGB's values, from 0 to 1, stand for."""
    return np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)


def _light(values: Array, white: float, colours: Colours) -> Array:
    """Linear light in the primaries of sRGB, with white at 1."""
    coded = np.nan_to_num(values.astype(np.float32) / np.float32(white)).clip(0, 1e4)
    to_xyz = _to_xyz(colours.primaries)
    if colours.transfer == PQ:
        root = coded.clip(0, 1) ** (1 / 78.84375)
        share = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        light = share ** (1 / 0.1593017578125) * (10_000 / _WHITE)
    elif colours.transfer == HLG:
        bright = (np.exp((coded.clip(0, 1) - 0.55991073) / 0.17883277) + 0.28466892) / 12
        scene = np.where(coded <= 0.5, coded**2 / 3, bright)
        luminance = scene @ to_xyz[1, :, None] if scene.shape[2] == 3 else scene
        light = scene * luminance**0.2 * (_HLG_PEAK / _WHITE)
    else:
        light = coded ** _GAMMAS[colours.transfer] if colours.transfer in _GAMMAS else linear(coded)
    if light.shape[2] == 1:
        return np.asarray(light)
    matrix = np.linalg.solve(_to_xyz(_SRGB), to_xyz)
    # Each row sums to 1, so that any white becomes ours.
    return np.asarray(light @ (matrix / matrix.sum(axis=1, keepdims=True)).T)


def _to_xyz(primaries: int) -> Array:
    x, y = np.array(_PRIMARIES.get(primaries, _PRIMARIES[_SRGB]), np.float32).T
    points = np.stack([x, y, 1 - x - y]) / y
    return np.asarray(points[:, :3] * np.linalg.solve(points[:, :3], points[:, 3]))


def _compressed(light: Array, peak: float) -> Array:
    """Reinhard's curve above a knee, which takes `peak` to 1. A peak of 1 changes nothing."""
    if peak <= 1:
        return light
    brightest = np.maximum(light.max(axis=2, keepdims=True), _KNEE)
    over, most = (brightest - _KNEE) / (1 - _KNEE), (peak - _KNEE) / (1 - _KNEE)
    curved = _KNEE + (1 - _KNEE) * over * (1 + over / most**2) / (1 + over)
    return np.asarray(light * (curved / brightest))
