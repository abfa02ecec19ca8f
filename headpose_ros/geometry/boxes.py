"""Rectangles in an image, in pixels from its top left corner."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

Region = tuple[int, int, int, int]
"""Left, top, right and bottom, in whole pixels."""


class Box(NamedTuple):
    """An upright rectangle, by its top left corner."""

    x: float
    y: float
    width: float
    height: float


class Window(NamedTuple):
    """A rectangle by its centre, turned counter-clockwise by `angle` radians."""

    x: float
    y: float
    width: float
    height: float
    angle: float = 0.0

    @classmethod
    def of(cls, box: Sequence[float]) -> "Window":
        x, y, width, height = box
        return cls(x + width / 2, y + height / 2, width, height, 0.0)

    @property
    def box(self) -> Box:
        """The upright box of the same centre and size."""
        x, y, width, height, _ = self
        return Box(x - width / 2, y - height / 2, width, height)

    def region(self, growth: float = 1.0) -> Region:
        """`box`, grown by this factor."""
        x, y, width, height, _ = self
        dx, dy = growth * width / 2, growth * height / 2
        return (round(x - dx), round(y - dy), round(x + dx), round(y + dy))

    def visible(self, image_width: int, image_height: int) -> "Window":
        """As a detector may give it: centred on its part inside the image, and of that area."""
        x, y, width, height, angle = self
        left, right = max(x - width / 2, 0), min(x + width / 2, image_width)
        top, bottom = max(y - height / 2, 0), min(y + height / 2, image_height)
        scale = sqrt(max(right - left, 1) * max(bottom - top, 1) / (width * height))
        return Window((left + right) / 2, (top + bottom) / 2, width * scale, height * scale, angle)

    def touches(self, image_width: int, image_height: int) -> bool:
        """Whether `box` is a sane rectangle with at least a pixel's worth inside the image."""
        x, y, width, height, _ = self
        return (
            1 <= width < 1e6
            and 1 <= height < 1e6
            and 1 - width / 2 <= x <= image_width - 1 + width / 2
            and 1 - height / 2 <= y <= image_height - 1 + height / 2
        )


def iou(a: Sequence[float], b: Sequence[float]) -> float:
    """The area that two boxes share, over the area that they cover."""
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    if width <= 0 or height <= 0:
        return 0.0
    return width * height / (a[2] * a[3] + b[2] * b[3] - width * height)
