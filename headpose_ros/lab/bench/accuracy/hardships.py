"""What real rooms do to a face, drawn on a labelled photograph.

These drawings share no code and no geometry with the recipe's, so that a model cannot pass by
having seen them. Covers are placed by the detector's box.
"""

from collections.abc import Callable
from math import cos, radians, sin
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from headpose_ros.arrays import Array
from headpose_ros.evaluation.conditions import Condition
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Box, Window
from headpose_ros.geometry.rotations import Vector

_MASK = np.array([(0, 0), (0.2, 0.05), (0.53, 0.02), (0.48, 0.33), (0.2, 0.53), (0, 0.56)])
_MASK_COLOURS = ((230, 205, 160), (240, 240, 240), (35, 30, 30), (120, 70, 40))


class Photo(NamedTuple):
    """A BGR image, the box that estimators are given, and the true swing and twist."""

    image: Array
    box: Box
    pose: Vector


Hardship = Callable[[Photo, Generator], Photo]


def _on_face(photo: Photo, points: Array) -> Array:
    """Pixels for points (N, 2) in box widths and heights from the middle of an upright face."""
    down, across, twist = photo.pose
    x, y, width, height, _ = Window.of(photo.box)
    bulge = np.maximum(1 - np.square(2 * points[:, :1]), 0)  # the middle is nearer, and moves more
    right, below = ((points + bulge * (0.4 * sin(across), 0.2 * sin(down))) * (width, height)).T
    c, s = cos(twist), sin(twist)
    return np.column_stack([x + c * right + s * below, y - s * right + c * below]).astype(np.int32)


def _oval(x: float, y: float, half_width: float, half_height: float) -> Array:
    around = np.linspace(0, 2 * np.pi, 24)
    return np.column_stack([x + half_width * np.cos(around), y + half_height * np.sin(around)])


def mask(photo: Photo, random: Generator) -> Photo:
    image, colour = photo.image.copy(), random.choice(_MASK_COLOURS)
    outline = _on_face(photo, np.vstack([_MASK, _MASK[::-1] * (-1, 1)]))
    cv2.fillPoly(image, [outline], colour.tolist(), cv2.LINE_AA)
    across, width = np.linspace(-0.4, 0.4, 9), max(round(photo.box.width / 70), 1)
    pleats = [_on_face(photo, np.column_stack([across, np.full(9, y)])) for y in (0.16, 0.25, 0.34)]
    cv2.polylines(image, pleats, False, (colour * 0.8).tolist(), width, cv2.LINE_AA)
    return photo._replace(image=image)


def sunglasses(photo: Photo, random: Generator) -> Photo:
    image, grey = photo.image.copy(), [random.uniform(5, 40)] * 3
    for part in (
        _oval(-0.23, -0.1, 0.2, 0.1),
        _oval(0.23, -0.1, 0.2, 0.1),
        _oval(0, -0.14, 0.5, 0.02),
    ):
        cv2.fillPoly(image, [_on_face(photo, part)], grey, cv2.LINE_AA)
    return photo._replace(image=image)


def headset(photo: Photo, random: Generator) -> Photo:
    edge = np.linspace(-0.55, 0.55, 9)
    visor = np.column_stack([[*edge, *edge[::-1]], np.repeat([-0.33, 0.05], len(edge))])
    grey = [random.choice((30.0, 220.0))] * 3
    image = cv2.fillPoly(photo.image.copy(), [_on_face(photo, visor)], grey, cv2.LINE_AA)
    return photo._replace(image=image)


def half_shadow(photo: Photo, random: Generator) -> Photo:
    """The left or right half keeps 15% of its grey level, beyond an edge that is a little soft."""
    columns = (np.arange(photo.image.shape[1]) - Window.of(photo.box).x) / photo.box.width
    light = np.interp(columns * random.choice((-1, 1)), (-0.05, 0.05), (0.15, 1))
    return photo._replace(image=(photo.image * light[:, None].astype(np.float32)).astype(np.uint8))


def dark_room(photo: Photo, random: Generator) -> Photo:
    """A face of 48 px at a quarter of its grey level, with sensor noise and JPEG's blocks."""
    photo = _under(Condition(face_width_px=48))(photo, random)
    noisy = photo.image * 0.25 + random.normal(0, 3, photo.image.shape)
    _, jpeg = cv2.imencode(
        ".jpg", noisy.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 60]
    )
    return photo._replace(image=np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)))


def tenth_exposure(photo: Photo, _: Generator) -> Photo:
    return photo._replace(image=cv2.convertScaleAbs(photo.image, alpha=0.1))


def _turned(least_deg: float, most_deg: float) -> Hardship:
    def turn(photo: Photo, random: Generator) -> Photo:
        angle = random.uniform(least_deg, most_deg) * random.choice((-1, 1))
        x, y, width, height, _ = Window.of(photo.box)
        placement, size = cv2.getRotationMatrix2D((x, y), angle, 1), photo.image.shape[1::-1]
        image = cv2.warpAffine(photo.image, placement, size, borderMode=cv2.BORDER_REFLECT)
        c, s = placement[0, :2]
        oval = Window(x, y, np.hypot(c * width, s * height), np.hypot(s * width, c * height))
        down, across, twist = photo.pose
        return Photo(image, oval.box, (down, across, rotations.wrap(twist + radians(angle))))

    return turn


def _cut(least: float, most: float) -> Hardship:
    """The image's left or right side takes a share of the box, and the box is what remains."""

    def cut(photo: Photo, random: Generator) -> Photo:
        x, y, width, height = photo.box
        kept = width * (1 - random.uniform(least, most))
        if random.random() < 0.5:
            return Photo(photo.image[:, : round(x + kept)], Box(x, y, kept, height), photo.pose)
        left = max(round(x + width - kept), 0)
        return Photo(photo.image[:, left:], Box(0, y, kept, height), photo.pose)

    return cut


def _under(condition: Condition) -> Hardship:
    def apply(photo: Photo, random: Generator) -> Photo:
        image, _, box = condition.apply(photo.image, photo.box, random)
        return Photo(image, box, photo.pose)

    return apply


PLAIN = "as they are"
HARDSHIPS: dict[str, Hardship] = {
    PLAIN: _under(Condition()),
    "other detectors' boxes": _under(Condition(foreign_box=True)),
    "24 px wide": _under(Condition(face_width_px=24)),
    "mask": mask,
    "sunglasses": sunglasses,
    "headset": headset,
    "small, in a dark room": dark_room,
    "a tenth of the exposure": tenth_exposure,
    "half in deep shadow": half_shadow,
    "lying": _turned(60, 90),
    "any turn": _turned(0, 180),
    "20% to 40% outside": _cut(0.2, 0.4),
    "40% to 50% outside": _cut(0.4, 0.5),
}
