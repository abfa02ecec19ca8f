"""What the benchmarks look at: real clips, a real face put on the canvas, and an empty room."""

import os
from collections.abc import Sequence
from functools import cache
from itertools import cycle, islice
from math import cos, pi, sin
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import cv2
import numpy as np
from skimage.data import astronaut, stereo_motorcycle

from headpose_ros import Tracker
from headpose_ros.arrays import Array
from headpose_ros.datasets.canvas import RATE_HZ, Face, backdrop, paste, shaken, with_noise
from headpose_ros.datasets.images import find_files
from headpose_ros.datasets.video import Video
from headpose_ros.errors import InputError
from headpose_ros.geometry.boxes import Box

VGA, FULL_HD, UHD = (640, 480), (1920, 1080), (3840, 2160)
FRAMES = 16
_VIDEO_SUFFIXES = (".avi", ".gif", ".mkv", ".mov", ".mp4", ".mpg", ".webm")
_SWAY = 0.06  # the radius of the circle on which the faces move, in their widths
_SPACING = 1.6  # from one face to the next, in their boxes


class Scene(NamedTuple):
    bgr: Array
    boxes: list[Box]


@cache
def portrait() -> Face:
    """The head in the photograph that scikit-image ships, so that no data is needed."""
    return Face(cv2.cvtColor(astronaut()[:230, 130:320], cv2.COLOR_RGB2BGR), Box(48, 62, 92, 114))


def takes_of(path: Path) -> list[Face]:
    """The first face that is tracked in a video, in the first frames that show it."""
    tracker, takes, chosen = Tracker(), [], None
    for stamp_ns, bgr in Video(path):
        for head in tracker.update(bgr, stamp_ns / 1e9):
            chosen = chosen or head.id
            if head.id == chosen and head.measured:
                x, y, width, height = head.box
                size, centre = (int(2 * width), int(2 * height)), (x + width / 2, y + height / 2)
                box = Box(width / 2, height / 2, width, height)
                takes.append(Face(cv2.getRectSubPix(bgr, size, centre), box))
        if len(takes) == FRAMES:
            return takes
    raise InputError(f"{path}: its first face must stay in view for {FRAMES} frames")


def videos_in(paths: Sequence[Path]) -> dict[str, Video]:
    """These files, and the videos in these folders and below, by name."""
    videos = {}
    for path in paths:
        if not path.is_dir():
            videos[path] = Video(path)
            continue
        files = [f for f in find_files(path, "**/*") if f.suffix.lower() in _VIDEO_SUFFIXES]
        if not files:
            raise InputError(f"{path}: no videos ({' '.join(_VIDEO_SUFFIXES)}) in this folder")
        videos.update({file: Video(file) for file in files})
    common = os.path.commonpath([path.absolute().parent for path in videos])
    return {str(path.absolute().relative_to(common)): video for path, video in videos.items()}


def empty_room(curtain: bool, seconds: float) -> list[tuple[int, Array]]:
    """scikit-image's photograph of a cluttered garage at 640×480, with a sensor's noise.

    The curtain covers a third of it, and its folds swing once in two seconds.
    """
    room = cv2.cvtColor(stereo_motorcycle()[0][:480, :640], cv2.COLOR_RGB2BGR)
    random, (y, x), loop = np.random.default_rng(0), np.ogrid[:480, :213], []
    for index in range(2 * RATE_HZ):
        if curtain:
            across = x + y / 12 * np.sin(pi * index / RATE_HZ + y / 200 + x / 90)
            folds = 0.7 + 0.2 * np.sin(across / 5) + 0.1 * np.sin(across / 13)
            room[:, :213] = folds[..., None] * (150, 180, 220)
        loop.append(with_noise(room, random))
    frames = enumerate(islice(cycle(loop), max(1, round(seconds * RATE_HZ))))
    return [(index * 10**9 // RATE_HZ, bgr) for index, bgr in frames]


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
