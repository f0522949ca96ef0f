"""Reading a picture's lines with RapidOCR's detector and recogniser, whichever way up they lie."""

import functools
import math
import os
import threading
from importlib import resources
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from semblant import Array, Picture
from semblant_ocr.detection import detected, filled

# The detector sees a picture with its longer side within the first, unless its shorter side would
# then be under the second.
_LONGEST, _SHORTEST = 2048, 736
_MOST_ENLARGED, _MOST_PIXELS = 4, 16e6
# A first glance takes fainter boxes, and does not pad the short ones that it reads.
_GLANCE = {"Det.thresh": 0.2, "Det.box_thresh": 0.3, "Rec.rec_img_shape": [3, 48, 48]}
_SCREEN_SCALE = 0.45
# A box that is so many times as long as it is thick need not be read to count as a line.
_LINE_ASPECT = 4
# The second look is fine enough for the thinnest line to be this thick.
_THICKNESS = 28
_LEAST_SCORE, _SURE_SCORE = 0.5, 0.95
# Twice the height at which the recogniser reads.
_TALLEST_CUT = 96
# RapidOCR keeps each call's options in the engine.
_LOCK = threading.Lock()

Word = tuple[str, float, float, float, float]
"""With its left, top, right and bottom, from 0 to 1."""


class Line(NamedTuple):
    score: float
    text: str
    corners: Array
    """Clockwise from the top left of its first letter."""
    centres: Array
    """Where along it each character but a space lies, from 0 to 1."""


def read(picture: Picture) -> list[list[Word]]:
    """The words of each line, in reading order."""
    shorter, longer = sorted(picture.pixels.full_size)
    most = math.sqrt(_MOST_PIXELS / shorter / longer)
    scale = min(max(min(_LONGEST / longer, 1), min(_SHORTEST / shorter, _MOST_ENLARGED)), most)
    # Twice that, but not enlarged: for small letters, and to cut the lines from.
    finer = min(2 * scale, 1, most)

    def image(factor: float) -> Image.Image:
        is_enough = max(picture.pixels.size) >= (side := math.ceil(longer * factor))
        return (picture.pixels if is_enough else picture.pixels_at(side)).image

    with _LOCK:
        # Most pictures have no text, which a glance at a quarter of the pixels can tell.
        coarser = _first_scale(picture, scale)
        if (thinnest := _thinnest_line(image(coarser), longer * coarser)) is None:
            return []
        scale = max(scale, min(coarser * _THICKNESS / thinnest, finer))
        engine, fine = _engine(is_glance=False), image(finer)
        lines = _recognised(engine, fine, detected(engine, fine, longer * scale))
    return [_words(line, fine.size) for line in _in_reading_order(lines)]


def _first_scale(picture: Picture, scale: float) -> float:
    """Half of `scale`, or more if blank parts leave time for it, or for a screenshot's small print."""
    share = np.prod([mask.mean() for mask in filled(picture.pixels.image)])
    is_flat = (np.diff(picture.pixels.grey, append=0) == 0).mean() > 0.5
    least = min(_SCREEN_SCALE, scale) if is_flat and picture.image.format != "JPEG" else 0
    return min(max(scale / 2 / max(math.sqrt(share), 0.5), least), 1)


def _thinnest_line(image: Image.Image, side: float) -> float | None:
    """Its thickness at that side, or None. The detector takes many a shape for one letter."""
    engine = _engine(is_glance=True)
    boxes = detected(engine, image, side)
    lines = [box for box in boxes if max(_sides(box)) > _LINE_ASPECT * min(_sides(box))]
    lines = lines or [
        line.corners for line in _recognised(engine, image, boxes) if len(line.centres) > 1
    ]
    return min((max(min(_sides(box)) * side / max(image.size), 1) for box in lines), default=None)


@functools.cache
def _engine(*, is_glance: bool) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Its builds report to Microsoft otherwise.
    import loky
    from rapidocr import RapidOCR

    # Worker processes are given one thread each in this way, which ONNX Runtime does not heed.
    given = os.environ.get("OMP_NUM_THREADS", "")
    threads = (int(given) if given.isdecimal() else 0) or loky.cpu_count(only_physical_cores=True)
    models = resources.files("rapidocr") / "models"
    settings = {
        "Global.log_level": "critical",
        "Global.use_cls": False,
        "Global.use_preprocess_img": False,
        "Global.use_vertical_padding": False,
        "Global.return_word_box": True,
        "EngineConfig.onnxruntime.intra_op_num_threads": threads,
        # An arena saves time, but never gives back what the largest picture took.
        "EngineConfig.onnxruntime.enable_cpu_mem_arena": is_glance,
        # Given their paths, it downloads no model.
        "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
        "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
        "Det.limit_type": "min",
        "Det.limit_side_len": 32,
    }
    return RapidOCR(params=settings | (_GLANCE if is_glance else {}))


def _recognised(engine: Any, image: Image.Image, boxes: list[Array]) -> list[Line]:
    """Each box is read the way up that the longer ones were, and another way if that reads badly."""
    lines, votes = [], np.zeros(4)
    for box in sorted(boxes, key=lambda box: -np.ptp(box, axis=0).max()):
        width, height = _sides(box)
        turns = [0, 2] if width > 1.5 * height else [1, 3] if height > 1.5 * width else [0, 1, 2, 3]
        tried = {}
        for turn in sorted(turns, key=lambda turn: -votes[turn])[:2]:
            tried[turn] = _line(engine, image, np.roll(box, -turn, axis=0))
            if tried[turn].score >= _SURE_SCORE and votes[turn]:
                break
        best = max(tried, key=lambda turn: tried[turn].score * len(tried[turn].centres))
        if tried[best].score >= _LEAST_SCORE and tried[best].text.strip():
            lines.append(tried[best])
            votes[best] += len(tried[best].text)
    return lines


def _line(engine: Any, image: Image.Image, corners: Array) -> Line:
    reduced = min(1, _TALLEST_CUT / max(_sides(corners)[1], 1))
    width, height = (max(round(side * reduced), 1) for side in _sides(corners))
    quad = corners[[0, 3, 2, 1]].ravel().tolist()
    cut = image.transform((width, height), Image.Transform.QUAD, quad, Image.Resampling.BICUBIC)
    found = engine(cut, use_det=False, use_rec=True)
    [text], [score], [layout] = found.txts, found.scores, found.word_results
    columns = np.array([column for word in layout.word_cols for column in word])
    return Line(score, text, corners, (columns + 0.5) / layout.line_txt_len)


def _sides(corners: Array) -> tuple[float, float]:
    return math.dist(corners[0], corners[1]), math.dist(corners[0], corners[3])


def _in_reading_order(lines: list[Line]) -> list[Line]:
    """Row by row, in the direction in which most of the text runs."""
    ahead = sum((line.corners[1] - line.corners[0] for line in lines), np.array([1e-6, 0]))
    ahead /= np.hypot(*ahead)
    down, rows, bottom = np.array([-ahead[1], ahead[0]]), [], -np.inf
    for line in sorted(lines, key=lambda line: line.corners.mean(axis=0) @ down):
        if (middle := line.corners.mean(axis=0) @ down) > bottom:
            bottom = middle + _sides(line.corners)[1] / 2
        rows.append((bottom, line.corners[0] @ ahead, line))
    return [line for *_, line in sorted(rows, key=lambda row: row[:2])]


def _words(line: Line, size: tuple[int, int]) -> list[Word]:
    """A word reaches most of a character beyond the centres of its first and last."""
    reach = np.median(np.diff(line.centres)) * 0.7 if len(line.centres) > 1 else 1
    words, first = [], 0
    for text in line.text.split():
        shares = (line.centres[[first, first + len(text) - 1]] + (-reach, reach)).clip(0, 1)[
            :, None
        ]
        top_left, top_right, bottom_right, bottom_left = line.corners / size
        top = top_left + shares * (top_right - top_left)
        corners = np.vstack([top, bottom_left + shares * (bottom_right - bottom_left)]).clip(0, 1)
        (left, upper), (right, lower) = corners.min(axis=0), corners.max(axis=0)
        words.append((text, left, upper, right, lower))
        first += len(text)
    return words
