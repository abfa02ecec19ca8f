"""When a face need not be read again."""

from math import dist, hypot, inf, radians

import cv2

from headpose_ros.arrays import Array
from headpose_ros.estimators.correction import DEFAULT_TOLERANCE
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Window
from headpose_ros.tracking.clock import UNBROKEN_S

STILL_SHIFT = 0.007
"""In a face's sides. A head that turns on its neck by a degree shifts by about 0.01."""
_CELLS, _SHARE = 16, 0.84  # a face is watched in so many cells, over this share of its side
_STIR, _CALM_S = radians(2), 0.2  # a turn by so much may be part of a gesture, for so long


class Stillness:
    """Watches one face, at a tenth of the cost of reading it."""

    def __init__(self, found: Measurement, now: float) -> None:
        self._last, self._read_at = found, now
        self._stirred_at, self._rest = -inf, found.pose
        """When it last moved or turned, and its pose then."""
        self._cells: Array | None = None
        """As it was when it was last read."""
        self._watched, self._region, self._tolerance = found.window, (0, 0, 0, 0), 0.0

    def note(self, found: Measurement, now: float) -> None:
        """It has been read."""
        shift = dist(found.window[:2], self._last.window[:2]) / found.window.width
        if shift > 2 * STILL_SHIFT or dist(found.pose, self._rest) > _STIR:
            self._stirred_at, self._rest = now, found.pose
        self._last, self._read_at = found, now

    def forget(self) -> None:
        self._cells = None

    def holds(self, frame: Frame, now: float, step: float) -> bool:
        """Whether the last reading may stand. If not, the face must be read in this image."""
        if now - self._stirred_at <= _CALM_S:
            self._cells = None
            return False
        earlier, window = self._cells, self._last.window
        if earlier is None or _has_left(window, self._watched):
            earlier, self._watched = None, window
            self._region = frame.clip(window.region(_SHARE))
        cells = frame.cells(self._region, _CELLS, _CELLS)
        is_fresh = now + step - self._read_at <= UNBROKEN_S
        may_stand = earlier is not None and is_fresh and self._last.shift < DEFAULT_TOLERANCE
        if may_stand and cv2.norm(cells, earlier, cv2.NORM_L1) <= self._tolerance:
            return True
        # A shift changes the cells by its length times their slopes.
        down = cv2.norm(cells[1:], cells[:-1], cv2.NORM_L1)
        across = cv2.norm(cells[:, 1:], cells[:, :-1], cv2.NORM_L1)
        self._cells, self._tolerance = cells, (down + across) / 2 * STILL_SHIFT * _CELLS / _SHARE
        return False


def _has_left(window: Window, earlier: Window) -> bool:
    change = hypot(window.x - earlier.x, window.y - earlier.y, window.width - earlier.width)
    return change > (1 - _SHARE) * earlier.width
