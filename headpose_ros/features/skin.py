"""The head locator of the SFLPF paper: a skin colour filter and its connected components."""

from math import sqrt

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry.boxes import Box

_LOWEST_YCRCB = (30, 135, 77)
_HIGHEST_YCRCB = (255, 173, 128)
_SPECK = np.ones((3, 3), np.uint8)
_SMALLEST_AREA = 40  # pixels
# A face's box, in units of the root of the skin's area. The neck pulls the centroid down.
_WIDTH, _HEIGHT, _RISE = 0.95, 1.2, 0.15


def skin_mask(bgr: Array) -> Array:
    """255 where the colour is that of skin, without specks and threads."""
    mask = cv2.inRange(cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb), _LOWEST_YCRCB, _HIGHEST_YCRCB)
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, _SPECK)


def locate_heads(bgr: Array, most: int) -> list[Box]:
    """A box for each of the largest regions of skin, the largest first.

    It comes from the region's area and centroid, which a stray lock or collar hardly moves.
    """
    _, _, statistics, centroids = cv2.connectedComponentsWithStats(skin_mask(bgr))
    areas = statistics[1:, cv2.CC_STAT_AREA]
    boxes = []
    for region in np.argsort(-areas, kind="stable")[:most]:
        if areas[region] >= _SMALLEST_AREA:
            x, y = (centroids[region + 1] + 0.5).tolist()
            unit = sqrt(areas[region])
            width, height = _WIDTH * unit, _HEIGHT * unit
            boxes.append(Box(x - width / 2, y - _RISE * unit - height / 2, width, height))
    return boxes
