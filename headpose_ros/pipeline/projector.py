"""The dots that a depth camera's projector throws into its infrared image."""

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.features.frame import Frame
from headpose_ros.pipeline.problems import Problems

_PERIOD = 90  # images between looks
_CELL, _MAX_CELLS = 32, 20
_MIN_CONTRAST, _MIN_DOTS, _MIN_CELLS = 25, 5, 8
_RING = cv2.circle(np.zeros((7, 7), np.uint8), (3, 3), 3, (1,))
_REACH = 4
_PROBLEM = (
    "the infrared image shows a projector's dots; they are filtered out, but poses are better "
    "with the emitter off (RealSense: depth_module.emitter_enabled 0)"
)


class DotFilter:
    def __init__(self, problems: Problems) -> None:
        self._problems, self._count = problems, 0
        self._dotted = self._first_dotted = False

    def apply(self, frame: Frame) -> Frame:
        """Looks at two images in a row, since the emitter may light only every other one."""
        phase, self._count = self._count % _PERIOD, self._count + 1
        if phase == 0:
            self._first_dotted = shows_dots(frame)
            self._dotted |= self._first_dotted
        elif phase == 1:
            self._dotted = self._first_dotted or shows_dots(frame)
        if phase < 2:
            self._problems.note("projector", _PROBLEM if self._dotted else "")
        return _Undotted(frame) if self._dotted else frame


def shows_dots(frame: Frame) -> bool:
    """Whether three strips of a grey image hold many bright specks, and few dark ones."""
    width = min(frame.width // _CELL, _MAX_CELLS) * _CELL
    if not width or frame.height < 5 * _CELL:
        return False
    left = (frame.width - width) // 2
    tops = [frame.height * tenths // 10 - _CELL // 2 for tenths in (3, 5, 7)]
    strips = [(left, top, left + width, top + _CELL) for top in tops]
    grey = np.vstack([frame.grey(*strip) for strip in strips])
    bright = _specks(grey)
    dense = bright >= _MIN_DOTS
    if dense.sum() < _MIN_CELLS or bright[dense].sum() < 10 * _specks(~grey)[dense].sum():
        return False
    return bool(np.ptp(frame.bgr(*strips[1]), axis=2).mean() < 2)


def _specks(grey: Array) -> Array:
    """In each cell, the number of peaks that stand out from all of a ring around them."""
    stands_out = cv2.subtract(grey, cv2.dilate(grey, _RING)) > _MIN_CONTRAST
    rows, columns = np.nonzero(stands_out & (grey == cv2.dilate(grey, np.ones((3, 3), np.uint8))))
    across = grey.shape[1] // _CELL
    return np.bincount(rows // _CELL * across + columns // _CELL, minlength=grey.size // _CELL**2)


class _Undotted(Frame):
    """Each pixel takes the darkest of its neighbours: the skin between the dots."""

    def __init__(self, frame: Frame) -> None:
        self._frame, self.width, self.height = frame, frame.width, frame.height

    def grey(self, left: int, top: int, right: int, bottom: int) -> Array:
        x, y = max(left - _REACH, 0), max(top - _REACH, 0)
        ends = min(right + _REACH, self.width), min(bottom + _REACH, self.height)
        darkest = cv2.erode(self._frame.grey(x, y, *ends), np.ones((5, 5), np.uint8))
        smooth = cv2.blur(cv2.dilate(darkest, np.ones((3, 3), np.uint8)), (3, 3))
        return smooth[top - y : bottom - y, left - x : right - x]

    def bgr(self, left: int, top: int, right: int, bottom: int) -> Array:
        return cv2.cvtColor(self.grey(left, top, right, bottom), cv2.COLOR_GRAY2BGR)
