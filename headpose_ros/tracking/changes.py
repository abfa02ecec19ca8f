"""What has changed in the picture since the detector last saw it."""

from collections.abc import Sequence
from math import inf

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Region, Window

_CELLS_A_FACE = 3  # across the smallest face
_LEAST_CHANGE, _LEAST_CHANGE_IN_THE_DARK = 8, 4  # grey levels


class Sketch:
    """An image in coarse cells."""

    def __init__(self, frame: Frame, min_face: float) -> None:
        self.cell = min_face / _CELLS_A_FACE
        columns, rows = (max(round(side / self.cell), 1) for side in (frame.width, frame.height))
        self.cells = frame.cells((0, 0, frame.width, frame.height), columns, rows)
        dark = cv2.mean(self.cells)[0] < 5 * _LEAST_CHANGE
        self.least_change = _LEAST_CHANGE_IN_THE_DARK if dark else _LEAST_CHANGE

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

        Where one of their bodies has moved, no change on it counts for `excuse_s` seconds.
        """
        own, bodies = sketch.slices(self._region), [sketch.slices(_body(face)) for face in people]
        changed = np.zeros_like(sketch.cells)
        if self._seen is None:
            self._seen, self._excused_until = sketch.cells.copy(), np.full(changed.shape, -inf)
            changed[own] = 1
        else:
            changed[own] = cv2.absdiff(sketch.cells[own], self._seen[own]) > sketch.least_change
        for body in bodies:
            changed[body] &= self._excused_until[body] <= now
        for face in people:
            changed[sketch.slices(face.region(1.5))] = 0
        change = Change(sketch, changed, self._min_face)
        bounds = change.bounds(self._region) if change.area else None
        if bounds is None:
            return None
        searched = sketch.slices(bounds)
        np.copyto(self._seen[searched], sketch.cells[searched], where=changed[searched] > 0)
        for body in bodies:
            if changed[body].any():
                self._excused_until[body] = now + excuse_s
        return bounds, change


def _body(face: Window) -> Region:
    """Where the shoulders, arms and trunk of someone upright are."""
    x, y, side, _, _ = face
    return Window(x, y + 3.5 * side, 5 * side, 7 * side).region()
