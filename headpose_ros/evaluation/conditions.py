"""What is done to a test image and its box before the estimator sees them."""

from dataclasses import dataclass
from math import sqrt
from typing import Any

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry.boxes import Box, Window

_FOREIGN_SIZES = (0.75, 1.4)
_FOREIGN_ASPECTS = (1.0, 0.75)
_FOREIGN_SHIFT = 0.15
_BLUR = 0.03  # of the box's width
_MASK_FROM = 0.55  # of the box's height


@dataclass(frozen=True)
class Condition:
    """The default changes nothing.

    box_noise_px: the standard deviation of a Gaussian shift of the box, on each axis.
    iterations: GLLiM's passes, in place of the model's own number.
    face_width_px: the image is shrunk until the box is no wider.
    foreign_box: another detector's box: square or tall, 0.75 to 1.4 times the size, and off by
        15% of its side in a random direction.
    blurred: by a Gaussian of 3% of the box's width.
    covered: a patch of one colour hides the mouth and chin.
    mirrored: the image is flipped, and its label with it.
    """

    box_noise_px: float = 0.0
    iterations: int | None = None
    face_width_px: float | None = None
    foreign_box: bool = False
    blurred: bool = False
    covered: bool = False
    mirrored: bool = False

    def apply(self, image: Array, box: Box, random: np.random.Generator) -> tuple[Array, Box, Box]:
        """The image, the face's box in it, and the box that the estimator is given."""
        if self.covered:
            corner = (round(box.x), round(box.y + _MASK_FROM * box.height))
            opposite = (round(box.x + box.width), round(box.y + box.height))
            colour = random.integers(0, 256, 3).tolist()
            image = cv2.rectangle(image.copy(), corner, opposite, colour, cv2.FILLED)
        if self.blurred:
            image = cv2.GaussianBlur(image, (0, 0), _BLUR * box.width)
        height, width = image.shape[:2]
        if self.mirrored:
            image, box = cv2.flip(image, 1), box._replace(x=width - box.x - box.width)
        if self.face_width_px and self.face_width_px < box.width:
            size = [max(1, round(s * self.face_width_px / box.width)) for s in (width, height)]
            image = cv2.resize(image, tuple(size), interpolation=cv2.INTER_AREA)
            box = Box(*np.multiply(box, [size[0] / width, size[1] / height] * 2).tolist())
        given = _foreign(box, random) if self.foreign_box else box
        dx, dy = (random.normal(size=2) * self.box_noise_px).tolist()
        return image, box, given._replace(x=given.x + dx, y=given.y + dy)


def _foreign(box: Box, random: np.random.Generator) -> Box:
    centre, side = Window.of(box), sqrt(box.width * box.height)
    direction = random.uniform(0, 2 * np.pi)
    x = centre.x + _FOREIGN_SHIFT * side * float(np.cos(direction))
    y = centre.y + _FOREIGN_SHIFT * side * float(np.sin(direction))
    side *= float(np.exp(random.uniform(*np.log(_FOREIGN_SIZES))))
    stretch = sqrt(random.choice(_FOREIGN_ASPECTS))
    return Window(x, y, side * stretch, side / stretch).box


ROBUSTNESS: dict[str, dict[str, Any]] = {
    "24 px wide": {"face_width_px": 24.0},
    "other detectors' boxes": {"foreign_box": True},
    "blurred": {"blurred": True},
    "mouth covered": {"covered": True},
    "mirrored": {"mirrored": True},
}
"""The changes that `headpose evaluate --robustness` makes, one at a time."""
