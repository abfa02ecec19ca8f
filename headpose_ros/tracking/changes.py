"""Where the picture has changed since the detector last saw it."""

from collections.abc import Sequence

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.detectors.base import Region
from headpose_ros.features.frame import Frame

_CELLS_A_FACE = 4  # across the smallest face
_LEAST_CHANGE = 10  # grey levels
_LEAST_CELLS = 3
_MARGIN = np.ones((2 * _CELLS_A_FACE - 1,) * 2, np.uint8)


class ChangeFinder:
    def __init__(self) -> None:
        self._seen: Array | None = None
        """The picture in coarse cells, each as it was when it was last reported."""

    def find(self, frame: Frame, min_face: float, ignored: Sequence[Region]) -> list[Region]:
        """The regions around each change outside those `ignored`. At first, all has changed."""
        cell = min_face / _CELLS_A_FACE
        columns, rows = max(1, round(frame.width / cell)), max(1, round(frame.height / cell))
        sampled = cv2.resize(frame.grey(0, 0, frame.width, frame.height), (2 * columns, 2 * rows))
        sketch = cv2.resize(sampled, (columns, rows), interpolation=cv2.INTER_AREA)
        if self._seen is None or self._seen.shape != sketch.shape:
            self._seen = sketch
            return [(0, 0, frame.width, frame.height)]

        for region in ignored:
            left, top, right, bottom = (max(0, round(edge / cell)) for edge in region)
            self._seen[top:bottom, left:right] = sketch[top:bottom, left:right]
        changed = (cv2.absdiff(sketch, self._seen) > _LEAST_CHANGE).view(np.uint8)
        if cv2.countNonZero(changed) < _LEAST_CELLS:
            return []
        regions = []
        across, down = frame.width / columns, frame.height / rows
        stats = cv2.connectedComponentsWithStats(cv2.dilate(changed, _MARGIN))[2]
        for x, y, width, height, _ in stats[1:].tolist():
            cells = np.s_[y : y + height, x : x + width]
            if changed[cells].sum() >= _LEAST_CELLS:
                self._seen[cells] = sketch[cells]
                right, bottom = round((x + width) * across), round((y + height) * down)
                regions.append((round(x * across), round(y * down), right, bottom))
        return regions
