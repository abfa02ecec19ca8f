"""What has changed in the picture: since the detector saw it, and since a face was read."""

from collections.abc import Sequence
from math import hypot, inf

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Region, Window

_CELLS_A_FACE = 3  # across the smallest face
_LEAST_CHANGE = 8  # grey levels
_FACE_CELLS, _FACE_SHARE = 16, 0.84  # a face is watched in so many cells, over this of its side
STILL_SHIFT = 0.007
"""In a face's sides. A head that turns on its neck by two thirds of a degree shifts about so far."""


def _cells(frame: Frame, region: Region, columns: int, rows: int) -> Array:
    """Each is the mean of four samples."""
    samples = frame.sampled(region, 2 * columns, 2 * rows)
    return cv2.resize(samples, (columns, rows), interpolation=cv2.INTER_AREA)


class Stillness:
    """Watches one face, at a tenth of the cost of reading it."""

    __slots__ = ("_cells", "_region", "_tolerance", "_window")

    def __init__(self) -> None:
        self._cells: Array | None = None
        self._window, self._region, self._tolerance = Window(0, 0, 0, 0), (0, 0, 0, 0), 0.0

    def forget(self) -> None:
        self._cells = None

    def holds(self, frame: Frame, window: Window, may_hold: bool) -> bool:
        """Whether it has changed by less than `STILL_SHIFT` would, since this last said no."""
        earlier = self._cells
        if earlier is None or _has_left(window, self._window):
            earlier, self._window = None, window
            self._region = frame.clip(window.region(_FACE_SHARE))
        left, top, right, bottom = self._region
        if left >= right or top >= bottom:
            return False
        cells = _cells(frame, self._region, _FACE_CELLS, _FACE_CELLS)
        comparable = may_hold and earlier is not None
        if comparable and cv2.norm(cells, earlier, cv2.NORM_L1) <= self._tolerance:
            return True
        down = cv2.norm(cells[1:], cells[:-1], cv2.NORM_L1)
        across = cv2.norm(cells[:, 1:], cells[:, :-1], cv2.NORM_L1)
        self._cells = cells
        self._tolerance = (down + across) / 2 * STILL_SHIFT * _FACE_CELLS / _FACE_SHARE
        return False


def _has_left(window: Window, earlier: Window) -> bool:
    change = hypot(window.x - earlier.x, window.y - earlier.y, window.width - earlier.width)
    return change > (1 - _FACE_SHARE) * earlier.width


class Sketch:
    """An image in coarse cells."""

    def __init__(self, frame: Frame, min_face: float) -> None:
        self.cell = min_face / _CELLS_A_FACE
        columns, rows = (max(round(side / self.cell), 1) for side in (frame.width, frame.height))
        self.cells = _cells(frame, (0, 0, frame.width, frame.height), columns, rows)

    def slices(self, region: Region) -> tuple[slice, slice]:
        left, top, right, bottom = [max(round(edge / self.cell), 0) for edge in region]
        return slice(top, bottom), slice(left, right)


class Change:
    """The cells in which a new face of `min_face` pixels or more may have come."""

    def __init__(self, sketch: Sketch, changed: Array, min_face: float) -> None:
        self._sketch, self._changed, self._min_face = sketch, changed, min_face
        self.area = cv2.countNonZero(changed) * sketch.cell**2
        """In pixels."""

    def may_hold(self, window: Window) -> bool:
        """Whether enough has changed in and around a window, for a face to have come there."""
        cells = np.count_nonzero(self._changed[self._sketch.slices(window.region(1.5))])
        return bool(cells * self._sketch.cell**2 >= window.width**2 / 4)

    def bounds(self, within: Region) -> Region | None:
        """Around the places where a quarter of a face's area has changed, if there are any."""
        cell, margin = self._sketch.cell, round(1.25 * self._min_face)
        side = round(self._min_face / cell)
        counts = cv2.boxFilter(self._changed, cv2.CV_32F, (side, side), normalize=False)
        dense = cv2.boundingRect((counts >= side * side / 4).view(np.uint8))
        x, y, width, height = [round(each * cell) for each in dense]
        if not width:
            return None
        left, top, right, bottom = within
        return (
            max(x - margin, left),
            max(y - margin, top),
            min(x + width + margin, right),
            min(y + height + margin, bottom),
        )


class Watch:
    """What one search remembers of its part of the picture."""

    def __init__(self, region: Region, min_face: float) -> None:
        self._region, self._min_face = region, min_face
        self._seen: Array | None = None
        self._excused_until: Array = np.empty(0)

    def forget(self) -> None:
        """Everything will count as changed."""
        self._seen = None

    def take(
        self, sketch: Sketch, people: Sequence[Window], now: float, excuse_s: float
    ) -> tuple[Region, Change] | None:
        """What has changed beside these people's faces. From now on it counts as searched.

        Where one of their bodies has moved, no change counts for the next `excuse_s` seconds.
        """
        own = sketch.slices(self._region)
        changed = np.zeros_like(sketch.cells)
        if self._seen is None:
            self._seen, self._excused_until = sketch.cells.copy(), np.full(changed.shape, -inf)
            changed[own] = 1
        else:
            differs = cv2.absdiff(sketch.cells[own], self._seen[own]) > _LEAST_CHANGE
            changed[own] = differs & (self._excused_until[own] <= now)
        for face in people:
            changed[sketch.slices(face.region(1.5))] = 0
        change = Change(sketch, changed, self._min_face)
        bounds = change.bounds(self._region) if change.area else None
        if bounds is None:
            return None
        searched = sketch.slices(bounds)
        np.copyto(self._seen[searched], sketch.cells[searched], where=changed[searched] > 0)
        for face in people:
            body = sketch.slices(_body(face))
            if changed[body].any():
                self._excused_until[body] = now + excuse_s
        return bounds, change


def _body(face: Window) -> Region:
    """Where the shoulders, arms and trunk of someone upright are."""
    x, y, side, _, _ = face
    return Window(x, y + 3.5 * side, 5 * side, 7 * side).region()
