"""A picture of each track, by which a reader can tell who it is."""

from math import cos, radians

import cv2

from headpose_ros.arrays import Array
from headpose_ros.replay.recording import Step

_SIDE, _MARGIN = 144, 1.8


class Thumbnails:
    """Keeps the largest, most frontal and surest view."""

    def __init__(self) -> None:
        self.pictures: dict[str, Array] = {}
        self._quality: dict[str, float] = {}

    def add(self, number: int, step: Step) -> None:
        for head in step.result.heads:
            x, y, width, height = head.box
            quality = head.face_score * width * (1.1 + cos(radians(head.yaw_deg)))
            if step.frame and head.measured and quality > 1.05 * self._quality.get(head.id, -1):
                side = round(min(_MARGIN * height, step.frame.width, step.frame.height)) or 1
                left = min(max(round(x + (width - side) / 2), 0), step.frame.width - side)
                top = min(max(round(y + (height - side) / 2), 0), step.frame.height - side)
                region = step.frame.bgr(left, top, left + side, top + side)
                method = cv2.INTER_AREA if side > _SIDE else cv2.INTER_CUBIC
                self.pictures[head.id] = cv2.resize(region, (_SIDE, _SIDE), interpolation=method)
                self._quality[head.id] = quality
