"""Cut the grey, square patches that both estimators look at."""

from collections.abc import Sequence
from functools import cache
from math import cos, sin

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Window

_LONGEST_STEP = 1.6  # source pixels for each patch pixel; beyond it, bilinear sampling aliases
_FLAGS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def cut_patches(
    frame: Frame, windows: Sequence[Window], size: int, margin: float = 1.0, gamma: float = 1.0
) -> Array:
    """Each window, grown by the factor `margin` and set upright, as uint8 (N, size, size).

    Beyond the image its edge is repeated. Grey levels are raised to the power `gamma` before they
    are resampled, so that a dark face is not rounded to a few levels.
    """
    patches = np.empty((len(windows), size, size), np.uint8)
    for index, window in enumerate(windows):
        _cut(frame, window, size, margin, gamma, patches[index])
    return patches


def cells_inside(frame: Frame, window: Window, cells: int, margin: float) -> "Array | None":
    """How much of each of a patch's cells × cells lies in the image, by rows; None if all does."""
    x, y, width, height, angle = window
    width, height, c, s = width * margin, height * margin, cos(angle), sin(angle)
    across, down = (c * width, s * height), (-s * width, c * height)
    if 2 * min(x, frame.width - x) >= abs(across[0]) + abs(across[1]) and 2 * min(
        y, frame.height - y
    ) >= abs(down[0]) + abs(down[1]):
        return None
    sides = [(*across, x), (-across[0], -across[1], frame.width - x)]
    sides += [(*down, y), (-down[0], -down[1], frame.height - y)]
    clearance = (np.array(sides, np.float32) @ _cell_centres(cells)).min(0)
    return np.clip(clearance * (cells / width) + 0.5, 0, 1)


@cache
def _cell_centres(cells: int) -> Array:
    """(3, cells²): in sides to the right of and below the patch's centre, and a 1."""
    down, across = (np.indices((cells, cells)).reshape(2, -1) + 0.5) / cells - 0.5
    return np.array([across, down, np.ones(len(down))], np.float32)


@cache
def _tone_curve(gamma: float) -> Array:
    return np.round(255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8)


def _cut(
    frame: Frame, window: Window, size: int, margin: float, gamma: float, patch: Array
) -> None:
    x, y, width, height, angle = window
    step_x, step_y = width * margin / size, height * margin / size
    c, s = cos(angle), sin(angle)
    xx, xy, yx, yy = c * step_x, s * step_y, -s * step_x, c * step_y

    shrink = 1
    while step_x * step_y > (_LONGEST_STEP * shrink) ** 2:
        shrink *= 2
    left, right = _span(x, (abs(xx) + abs(xy)) * size / 2, shrink, frame.width)
    top, bottom = _span(y, (abs(yx) + abs(yy)) * size / 2, shrink, frame.height)
    region = frame.grey(left, top, right, bottom)
    block = max(shrink // 2, 1)
    if block > 1:  # means of blocks are quick, and the last halving filters what they let through
        rows, columns = (max(side // block, 1) for side in region.shape)
        region = region[: rows * block, : columns * block]
        for _ in range(block.bit_length() - 1):
            halved = ((region.shape[1] + 1) // 2, (region.shape[0] + 1) // 2)
            region = cv2.resize(region, halved, interpolation=cv2.INTER_AREA)
    if gamma != 1:
        region = cv2.LUT(region, _tone_curve(gamma))
    if shrink > 1:
        region = cv2.pyrDown(region, borderType=cv2.BORDER_REPLICATE)

    middle = (size - 1) / 2
    x, y = x - block / 2 - left - (xx + xy) * middle, y - block / 2 - top - (yx + yy) * middle
    to_region = np.array(
        (xx / shrink, xy / shrink, x / shrink, yx / shrink, yy / shrink, y / shrink)
    ).reshape(2, 3)
    cv2.warpAffine(region, to_region, (size, size), patch, _FLAGS, cv2.BORDER_REPLICATE)


def _span(centre: float, reach: float, shrink: int, limit: int) -> tuple[int, int]:
    """The pixels to read along an axis. They start on the pyramid's grid, so it does not slide."""
    start, stop = int(centre - reach) - shrink, int(centre + reach) + 2 * shrink
    start = 0 if start < 0 else start if start < limit else limit - 1
    start -= start % shrink
    return start, limit if stop > limit else stop if stop > start else start + 1
