"""What the benchmarks look at: a real face, put on the canvas where a case wants it."""

from collections.abc import Sequence
from functools import cache
from math import cos, pi, sin
from types import SimpleNamespace
from typing import NamedTuple

import cv2
import numpy as np
from skimage.data import astronaut

from headpose_ros.arrays import Array
from headpose_ros.datasets.canvas import Face, backdrop, paste, shaken, with_noise
from headpose_ros.geometry.boxes import Box

VGA, FULL_HD, UHD = (640, 480), (1920, 1080), (3840, 2160)
FRAMES = 16
_SWAY = 0.06  # the radius of the circle on which the faces move, in their widths
_SPACING = 1.6  # from one face to the next, in their boxes


class Scene(NamedTuple):
    bgr: Array
    boxes: list[Box]


@cache
def portrait() -> Face:
    """The head in the photograph that scikit-image ships, so that no data is needed."""
    return Face(cv2.cvtColor(astronaut()[:230, 130:320], cv2.COLOR_RGB2BGR), Box(48, 62, 92, 114))


def clip(
    size: tuple[int, int], faces: int, width: int, takes: Sequence[Face] = (), frames: int = FRAMES
) -> list[Scene]:
    """Rows of faces that sway, with a sensor's noise and a detector's boxes.

    `takes` are a face's pictures in successive frames; by default the portrait. The frames run
    forwards and then back, so that they loop without a cut.
    """
    takes, random, room = takes or [portrait()], np.random.default_rng(0), backdrop(0, *size)
    scale = width / takes[0].box.width
    across, down = _SPACING * width, _SPACING * scale * takes[0].box.height
    columns = max(1, int(size[0] // across))
    scenes = []
    for index in range(frames):
        bgr, boxes, turn = room.copy(), [], 2 * pi * index / FRAMES
        for face in range(faces):
            x = (face % columns + 0.5) * across + _SWAY * width * cos(turn)
            y = (face // columns + 0.5) * down + _SWAY * width * sin(turn)
            box = paste(bgr, takes[index % len(takes)], x, y, scale)
            boxes.append(shaken(box, random, width / 50))
        peopled = bgr[: int(y + down), : int(faces * across)]
        peopled[:] = with_noise(peopled, random)
        scenes.append(Scene(bgr, boxes))
    return scenes + scenes[-2:0:-1]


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
