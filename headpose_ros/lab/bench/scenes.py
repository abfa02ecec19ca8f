"""Scenes to time, made of the portrait that scikit-image ships, so that no data is needed."""

from functools import cache
from math import cos, pi, sin
from types import SimpleNamespace
from typing import NamedTuple

import cv2
import numpy as np
from skimage.data import astronaut

from headpose_ros.arrays import Array
from headpose_ros.geometry.boxes import Box

VGA, FULL_HD, UHD = (640, 480), (1920, 1080), (3840, 2160)
_FACE = Box(29, 40, 92, 114)  # in the head's picture
_SWAY = 0.06  # the radius of the circle on which the faces move, in their widths


class Scene(NamedTuple):
    bgr: Array
    boxes: list[Box]


@cache
def _head() -> Array:
    return cv2.cvtColor(astronaut()[20:200, 150:300], cv2.COLOR_RGB2BGR)


def scene(size: tuple[int, int], faces: int, face_width: int, phase: float = 0.0) -> Scene:
    """Heads in rows on a grey wall, at this share of the way round their circle."""
    scale, sway = face_width / _FACE.width, _SWAY * face_width
    resampling = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    head = cv2.resize(_head(), None, None, scale, scale, resampling)
    height, width = head.shape[:2]
    columns = int(size[0] - 2 * sway - 1) // width
    bgr, boxes = np.full((size[1], size[0], 3), 128, np.uint8), []
    for face in range(faces):
        left = face % columns * width + round(sway * (1 + cos(2 * pi * phase)))
        top = face // columns * height + round(sway * (1 + sin(2 * pi * phase)))
        bgr[top : top + height, left : left + width] = head
        x, y, across, down = (value * scale for value in _FACE)
        boxes.append(Box(left + x, top + y, across, down))
    return Scene(bgr, boxes)


def clip(size: tuple[int, int], faces: int, face_width: int, frames: int = 16) -> list[Scene]:
    """A loop of moving faces, with a sensor's noise."""
    noise = np.random.default_rng(0).integers(0, 5, (size[1] + frames, size[0], 3), np.uint8)
    scenes = [scene(size, faces, face_width, index / frames) for index in range(frames)]
    for index, (bgr, _) in enumerate(scenes):
        cv2.add(bgr, noise[index : index + size[1]], bgr)
    return scenes


def image_message(bgr: Array, encoding: str) -> SimpleNamespace:
    """With the fields of a `sensor_msgs/Image` in `bgr8`, `yuyv` or `nv12`."""
    height, width = bgr.shape[:2]
    pixels = bgr
    if encoding != "bgr8":
        planes = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)
        luma, chroma = planes[:height], planes[height:].reshape(2, -1).T.reshape(-1, width)
        nv12 = encoding == "nv12"
        pixels = np.vstack([luma, chroma]) if nv12 else np.dstack([luma, chroma.repeat(2, 0)])
    step, data = pixels[0].size, pixels.tobytes()
    return SimpleNamespace(
        width=width, height=height, encoding=encoding, is_bigendian=0, step=step, data=data
    )
