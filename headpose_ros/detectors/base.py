"""What a detector is, and the reduced picture that keeps its cost bounded."""

from collections.abc import Iterable, Sequence
from math import sqrt
from typing import Protocol

import cv2

from headpose_ros.arrays import Array
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Box


class Detector(Protocol):
    name: str
    advice: str
    """How to get a better detector, or "" if there is none."""

    def detect(self, frame: Frame) -> list[Box]:
        """The faces' boxes in the frame's pixels, the likeliest first."""


class Thumbnail:
    """A frame in BGR, reduced to about `pixels` pixels if it has more."""

    def __init__(self, frame: Frame, pixels: int) -> None:
        scale = min(1.0, sqrt(pixels / (frame.width * frame.height)))
        width, height = max(1, round(frame.width * scale)), max(1, round(frame.height * scale))
        self._steps = frame.width / width, frame.height / height
        self.bgr: Array = frame.bgr(0, 0, frame.width, frame.height)
        if scale < 0.5:
            # Sixteen source pixels for each of the result: enough against aliasing, at any size.
            self.bgr = cv2.resize(self.bgr, (2 * width, 2 * height))
        if scale < 1:
            self.bgr = cv2.resize(self.bgr, (width, height))

    def in_frame(self, boxes: Iterable[Sequence[float]]) -> list[Box]:
        """The thumbnail's boxes in the frame's pixels."""
        across, down = self._steps
        return [Box(x * across, y * down, w * across, h * down) for x, y, w, h in boxes]


def without_repeats(boxes: Iterable[Box]) -> list[Box]:
    """Drop each box whose centre lies in an earlier one, or that holds an earlier one's centre."""
    kept: list[Box] = []
    for box in boxes:
        if not any(_holds_centre(box, other) or _holds_centre(other, box) for other in kept):
            kept.append(box)
    return kept


def _holds_centre(outer: Box, inner: Box) -> bool:
    return (
        0 <= inner.x + inner.width / 2 - outer.x <= outer.width
        and 0 <= inner.y + inner.height / 2 - outer.y <= outer.height
    )
