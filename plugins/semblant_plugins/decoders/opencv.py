"""OpenCV's decoders, for the numbers that Pillow cuts to eight bits or refuses."""

import cv2
import numpy as np

from semblant import Array


def decoded(data: bytes) -> Array:
    """A still picture as it is stored: grey `(height, width)`, or RGB or RGBA `(height, width, bands)`."""
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        numbers = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    finally:
        cv2.utils.logging.setLogLevel(level)
    if numbers is None:
        raise OSError("its pixels are damaged")
    if numbers.ndim == 3:
        numbers[..., [0, 2]] = numbers[..., [2, 0]]
    return numbers
