"""Between the image of a turned or mirrored camera and the upright view in which faces are read."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from math import radians
from typing import NamedTuple

import cv2

from headpose_ros.arrays import Array
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Box, Window
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import from_rotation_vector, wrap
from headpose_ros.geometry.transform import Transform

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class Mounting(NamedTuple):
    """The upright view is the image turned clockwise by `rotation_deg`, then mirrored if asked.

    `width` and `height` are the image's.
    """

    rotation_deg: int
    mirrored: bool
    width: int
    height: int

    @property
    def sideways(self) -> bool:
        return self.rotation_deg in (90, 270)

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.sideways else (self.width, self.height)

    @property
    def view_pose(self) -> Transform:
        """The upright view's optical frame in that of the real, unmirrored camera."""
        angle = radians(self.rotation_deg if self.mirrored else -self.rotation_deg)
        return Transform(rotation=from_rotation_vector((0.0, 0.0, angle)))

    def box_to_upright(self, box: Sequence[float]) -> Box:
        x, y, width, height, _ = Window.of(box)
        size = (height, width) if self.sideways else (width, height)
        return Window(*self.point_to_upright(x, y), *size).box

    def box_to_image(self, box: Sequence[float]) -> Box:
        x, y, width, height, _ = self.window_to_image(Window.of(box))
        return Window(x, y, *((height, width) if self.sideways else (width, height))).box

    def window_to_image(self, window: Window) -> Window:
        across, down = self.upright_size
        x, y, angle = window.x - across / 2, window.y - down / 2, window.angle
        if self.mirrored:
            x, angle = -x, -angle
        for _ in range(self.rotation_deg // 90):
            x, y = y, -x
        angle = wrap(angle + radians(self.rotation_deg))
        return window._replace(x=x + self.width / 2, y=y + self.height / 2, angle=angle)

    def point_to_upright(self, x: float, y: float) -> tuple[float, float]:
        x, y = self.vector_to_upright(x - self.width / 2, y - self.height / 2)
        across, down = self.upright_size
        return x + across / 2, y + down / 2

    def vector_to_upright(self, x: float, y: float) -> tuple[float, float]:
        for _ in range(self.rotation_deg // 90):
            x, y = -y, x
        return (-x if self.mirrored else x), y


@lru_cache(maxsize=16)
def upright_camera(camera: Camera, mounting: Mounting) -> Camera:
    """The intrinsics of the upright view, from those of the image as it arrives."""
    fx, fy = (camera.fy, camera.fx) if mounting.sideways else (camera.fx, camera.fy)
    cx, cy = mounting.point_to_upright(camera.cx, camera.cy)
    lens = list(camera.distortion)
    if not camera.fisheye:
        # The tangential terms and those of the thin prism are vectors in the image plane.
        for x, y in ((3, 2), (8, 10), (9, 11)):
            if x < len(lens):
                lens[x], lens[y] = mounting.vector_to_upright(lens[x], lens[y])
    return replace(camera, fx=fx, fy=fy, cx=cx, cy=cy, distortion=lens)


class UprightFrame(Frame):
    """The upright view of a frame. Only the regions that are read are turned."""

    def __init__(self, frame: Frame, mounting: Mounting) -> None:
        self._frame, self._mounting = frame, mounting
        self.width, self.height = mounting.upright_size

    def grey(self, left: int, top: int, right: int, bottom: int) -> Array:
        return self._turn(self._frame.grey(*self._source(left, top, right, bottom)))

    def bgr(self, left: int, top: int, right: int, bottom: int) -> Array:
        return self._turn(self._frame.bgr(*self._source(left, top, right, bottom)))

    def _source(self, left: int, top: int, right: int, bottom: int) -> tuple[int, int, int, int]:
        box = self._mounting.box_to_image((left, top, right - left, bottom - top))
        x, y, width, height = map(round, box)
        return x, y, x + width, y + height

    def _turn(self, pixels: Array) -> Array:
        if self._mounting.rotation_deg:
            pixels = cv2.rotate(pixels, _TURNS[self._mounting.rotation_deg])
        return cv2.flip(pixels, 1) if self._mounting.mirrored else pixels
