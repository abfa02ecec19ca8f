"""Where the picture has changed since the detector last saw it."""

from collections.abc import Sequence

import cv2
import numpy as np

from headpose_ros.detectors.base import Region
from headpose_ros.features.frame import Frame

_CELLS_A_FACE = 3  # across the smallest face
_LEAST_CHANGE = 8  # grey levels


class Sketch:
    """An image in coarse cells."""

    def __init__(self, frame: Frame, min_face: float) -> None:
        self._cell = min_face / _CELLS_A_FACE
        columns, rows = (max(round(side / self._cell), 1) for side in (frame.width, frame.height))
        sampled = frame.sampled(2 * columns, 2 * rows)
        self._cells = cv2.resize(sampled, (columns, rows), interpolation=cv2.INTER_AREA)

    def change_since(
        self, earlier: "Sketch", region: Region, ignored: Sequence[Region], min_face: float
    ) -> Region | None:
        """The part of a region in which a face of `min_face` or more may have come, if any."""
        changed = (cv2.absdiff(self._cells, earlier._cells) > _LEAST_CHANGE).view(np.uint8)
        for face in ignored:
            changed[self._slices(face)] = 0
        inside = changed[self._slices(region)]
        if np.count_nonzero(inside) * self._cell**2 < min_face**2 / 4:
            return None
        x, y, width, height = (round(each * self._cell) for each in cv2.boundingRect(inside))
        left, top, right, bottom = region
        margin = round(1.5 * min_face)
        return (
            max(left + x - margin, left),
            max(top + y - margin, top),
            min(left + x + width + margin, right),
            min(top + y + height + margin, bottom),
        )

    def _slices(self, region: Region) -> tuple[slice, slice]:
        left, top, right, bottom = (max(round(edge / self._cell), 0) for edge in region)
        return slice(top, bottom), slice(left, right)
