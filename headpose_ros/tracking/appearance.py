"""The colours of a face, to tell people apart over a second or two."""

import cv2

from headpose_ros.arrays import Array
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Window

STRANGER = 0.75
"""A face that differs more from the one that was followed is another's."""
STRANGER_AFTER_A_GAP = 0.65
"""The same for a face that was lost, where less else speaks for it."""
_SAMPLES = (20, 20)
_BINS, _RANGES, _MEAN_LEVEL = [8] * 3, [0, 256] * 3, 112


def appearance(frame: Frame, window: Window) -> Array:
    """A colour histogram, which exposure leaves alone. The window's centre is inside the image."""
    x, y, width, height, _ = window
    left, right = max(0, int(x - width / 3)), min(frame.width, int(x + width / 3) + 1)
    top, bottom = max(0, int(y - 0.45 * height)), min(frame.height, int(y + 0.45 * height) + 1)
    pixels = cv2.resize(frame.bgr(left, top, right, bottom), _SAMPLES)
    pixels = cv2.convertScaleAbs(pixels, alpha=3 * _MEAN_LEVEL / (sum(cv2.mean(pixels)) + 1))
    return cv2.calcHist([pixels], [0, 1, 2], None, _BINS, _RANGES).ravel()


def difference(a: Array, b: Array) -> float:
    """The distance between the histograms' roots: 0 for the same colours, √2 for none in common."""
    return 2**0.5 * cv2.compareHist(a, b, cv2.HISTCMP_BHATTACHARYYA)
