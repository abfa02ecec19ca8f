"""A small colour picture of a face, to tell people apart over a second or two."""

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Window

_SIDE = 6


def appearance(frame: Frame, window: Window) -> Array:
    """A unit vector, which a change of exposure leaves alone. The centre is inside the image."""
    x, y, width, height, _ = window
    left, right = max(0, int(x - 0.4 * width)), min(frame.width, int(x + 0.4 * width) + 1)
    top, bottom = max(0, int(y - 0.55 * height)), min(frame.height, int(y + 0.55 * height) + 1)
    # Two steps, as OpenCV averages areas quickly only by whole factors.
    sampled = cv2.resize(frame.bgr(left, top, right, bottom), (4 * _SIDE, 4 * _SIDE))
    small = cv2.resize(sampled, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return cv2.normalize(np.add(small, 16, dtype=np.float32), None)


def difference(a: Array, b: Array) -> float:
    return cv2.norm(a, b)
