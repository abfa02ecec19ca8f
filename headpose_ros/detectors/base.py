"""What a detector is, and the reduced picture that keeps its cost bounded."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import sqrt
from typing import Protocol, TypeVar

import cv2

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Box, Region, Window

Wanted = Callable[[Window], bool]
Placement = tuple[float, float, float, float]
"""A picture's left and top in the frame, and the width and height of one of its pixels there."""

MOST_PIXELS = 1920 * 1080
"""No search looks at more, whatever face it is asked for."""
_USUAL_PIXELS = 320 * 240
_SMALLEST_LEVEL = 18  # pixels; a pyramid ends with its first level that has fewer on a side
_ROUNDING = 1.05  # a reduced picture has whole pixels, so its scale is not quite the one asked for


B = TypeVar("B", bound=Box)


def anywhere(_: Window) -> bool:
    return True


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

    def detect(
        self,
        frame: Frame,
        region: Region | None = None,
        min_face: float | None = None,
        max_face: float | None = None,
        wanted: Wanted = anywhere,
    ) -> list[Proposal]:
        """The boxes of the faces in the region, in the frame's pixels, the likeliest first.

        Faces from `min_face` to `max_face` pixels wide are sought; others may be found too. The
        cost follows the region's area over the square of `min_face`. By default that grows with the
        frame, so that all frames cost the same. What lies outside the frame is left out of the
        region. Only boxes whose window is `wanted` are returned, which may save work on the rest.
        """


class Thumbnail:
    """A region in BGR or grey, reduced until a face of `min_face` pixels has `legible` ones.

    With no `min_face`, it is reduced as much as brings the whole frame down to `pixels`.
    """

    def __init__(
        self,
        frame: Frame,
        region: Region | None,
        min_face: float | None,
        legible: float,
        pixels: int = _USUAL_PIXELS,
        grey: bool = False,
    ) -> None:
        if min_face and not min_face > 0:
            raise InputError(f"min_face must be a positive number of pixels, not {min_face}")
        left, top, right, bottom = _inside(frame, region)
        across, down = right - left, bottom - top
        scale = legible / min_face if min_face else sqrt(pixels / (frame.width * frame.height))
        scale = min(scale, 1.0, sqrt(MOST_PIXELS / (across * down)))
        width, height = max(1, round(across * scale)), max(1, round(down * scale))
        self._placement, self._legible = (left, top, across / width, down / height), legible
        self.at_edge = (left == 0, top == 0, right == frame.width, bottom == frame.height)
        """Whether its left, top, right and bottom are the frame's, and so may cut a face."""
        self.picture: Array = (frame.grey if grey else frame.bgr)(left, top, right, bottom)
        if scale < 0.5:
            # Sixteen source pixels for each of the result: enough against aliasing, at any size.
            self.picture = cv2.resize(self.picture, (2 * width, 2 * height))
        if scale < 1:
            self.picture = cv2.resize(self.picture, (width, height))

    def octaves(self, max_face: float | None) -> Iterator[tuple[Array, Placement]]:
        """The picture and its halvings, while a face fits in them and is sought."""
        picture, (left, top, step_x, step_y) = self.picture, self._placement
        while True:
            yield picture, (left, top, step_x, step_y)
            height, width = picture.shape[:2]
            covered = 2 * self._legible * max(step_x, step_y) * _ROUNDING
            if min(height, width) < _SMALLEST_LEVEL or (max_face and covered >= max_face):
                return
            picture = cv2.resize(picture, (width // 2, height // 2))
            step_x, step_y = step_x * width / (width // 2), step_y * height / (height // 2)

    def in_frame(self, boxes: Iterable[Sequence[float]]) -> list[Box]:
        """The thumbnail's boxes in the frame's pixels."""
        left, top, sx, sy = self._placement
        return [Box(left + x * sx, top + y * sy, w * sx, h * sy) for x, y, w, h in boxes]


def _inside(frame: Frame, region: Region | None) -> Region:
    left, top, right, bottom = map(round, region or (0, 0, frame.width, frame.height))
    left, top, right, bottom = frame.clip((left, top, right, bottom))
    if left >= right or top >= bottom:
        raise InputError(
            f"the region {region} holds nothing of the {frame.width}x{frame.height} image; "
            "give left, top, right and bottom"
        )
    return left, top, right, bottom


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
