"""What a detector is, and the reduced picture that keeps its cost bounded."""

from collections.abc import Iterable, Sequence
from math import sqrt
from typing import Protocol, TypeVar

import cv2

from headpose_ros.arrays import Array
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Box, Window

Region = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels: a non-empty rectangle inside the frame."""

MOST_PIXELS = 1920 * 1080
"""No search looks at more, whatever face it is asked for."""
_USUAL_PIXELS = 320 * 240


B = TypeVar("B", bound=Box)


class Proposal(Box):
    """A detector's box, with how likely it is to hold a face and how that face is turned."""

    score: float
    """From 0 to 1."""
    angle: float
    """In radians, counter-clockwise in the image. It is 0 from a detector that cannot tell."""

    @classmethod
    def of(cls, box: Sequence[float], score: float, angle: float = 0.0) -> "Proposal":
        proposal = cls(*box)
        proposal.score, proposal.angle = score, angle
        return proposal

    @property
    def window(self) -> Window:
        """Where box correction should start."""
        return Window.of(self)._replace(angle=self.angle)


class Detector(Protocol):
    name: str
    """For diagnostics and reports."""
    advice: str

    def detect(
        self,
        frame: Frame,
        region: Region | None = None,
        min_face: float | None = None,
        max_face: float | None = None,
    ) -> list[Proposal]:
        """The boxes of the faces in the region, in the frame's pixels, the likeliest first.

        Faces from `min_face` to `max_face` pixels wide are sought; others may be found too. The
        cost follows the region's area over the square of `min_face`. By default that grows with the
        frame, so that all frames cost the same.
        """


class Thumbnail:
    """A region in BGR, reduced until a face of `min_face` pixels has `legible` ones.

    With no `min_face`, it is reduced as much as brings the whole frame down to `pixels`.
    """

    def __init__(
        self,
        frame: Frame,
        region: Region | None,
        min_face: float | None,
        legible: float,
        pixels: int = _USUAL_PIXELS,
    ) -> None:
        left, top, right, bottom = region or (0, 0, frame.width, frame.height)
        across, down = right - left, bottom - top
        scale = legible / min_face if min_face else sqrt(pixels / (frame.width * frame.height))
        scale = min(scale, 1.0, sqrt(MOST_PIXELS / (across * down)))
        width, height = max(1, round(across * scale)), max(1, round(down * scale))
        self._placement = left, top, across / width, down / height
        self.bgr: Array = frame.bgr(left, top, right, bottom)
        if scale < 0.5:
            # Sixteen source pixels for each of the result: enough against aliasing, at any size.
            self.bgr = cv2.resize(self.bgr, (2 * width, 2 * height))
        if scale < 1:
            self.bgr = cv2.resize(self.bgr, (width, height))

    def in_frame(self, boxes: Iterable[Sequence[float]]) -> list[Box]:
        """The thumbnail's boxes in the frame's pixels."""
        left, top, sx, sy = self._placement
        return [Box(left + x * sx, top + y * sy, w * sx, h * sy) for x, y, w, h in boxes]


def without_repeats(boxes: Iterable[B]) -> list[B]:
    """Drop each box whose centre lies in an earlier one, or that holds an earlier one's centre."""
    kept: list[B] = []
    for box in boxes:
        if not any(_holds_centre(box, other) or _holds_centre(other, box) for other in kept):
            kept.append(box)
    return kept


def _holds_centre(outer: Box, inner: Box) -> bool:
    return (
        0 <= inner.x + inner.width / 2 - outer.x <= outer.width
        and 0 <= inner.y + inner.height / 2 - outer.y <= outer.height
    )
