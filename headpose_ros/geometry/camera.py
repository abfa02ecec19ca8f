"""A camera's intrinsics: between pixels and rays of its optical frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import isfinite, radians, sqrt, tan

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.geometry.rotations import Vector

ASSUMED_FIELD_OF_VIEW_DEG = 60.0
_COEFFICIENT_COUNTS = {False: (0, 4, 5, 8, 12, 14), True: (0, 4)}


@dataclass(frozen=True)
class Camera:
    """Focal lengths and principal point in pixels, and OpenCV's distortion coefficients.

    `fisheye` selects the model that ROS calls `equidistant`, instead of `plumb_bob` or
    `rational_polynomial`.
    """

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: Sequence[float] = ()
    fisheye: bool = False

    def __post_init__(self) -> None:
        for name in ("fx", "fy", "cx", "cy"):  # a NumPy scalar must never reach a ROS message
            object.__setattr__(self, name, float(getattr(self, name)))
        distortion = tuple(map(float, np.ravel(self.distortion)))
        object.__setattr__(self, "distortion", distortion if any(distortion) else ())
        numbers = (self.fx, self.fy, self.cx, self.cy, *distortion)
        if not all(map(isfinite, numbers)) or min(self.fx, self.fy) <= 0:
            raise InputError(f"a camera needs finite values and positive focal lengths: {self}")
        counts = _COEFFICIENT_COUNTS[self.fisheye]
        if len(self.distortion) not in counts:
            raise InputError(
                f"a camera's distortion has {' or '.join(map(str, counts))} coefficients, "
                f"not {len(distortion)}"
            )

    @staticmethod
    @lru_cache(maxsize=16)
    def assumed(
        width: int, height: int, field_of_view_deg: float = ASSUMED_FIELD_OF_VIEW_DEG
    ) -> "Camera":
        """A pinhole with this field of view along the image's longer side."""
        focal = max(width, height) / 2 / tan(radians(field_of_view_deg) / 2)
        return Camera(focal, focal, width / 2, height / 2)

    def scaled(self, x: float, y: float) -> "Camera":
        """The same camera, for an image resized by these factors."""
        return replace(self, fx=self.fx * x, fy=self.fy * y, cx=self.cx * x, cy=self.cy * y)

    def ray(self, u: float, v: float) -> Vector:
        """The unit vector towards what a pixel shows."""
        x, y = (u - self.cx) / self.fx, (v - self.cy) / self.fy
        if self.distortion or self.fisheye:
            lens = cv2.fisheye if self.fisheye else cv2
            true_x, true_y = lens.undistortPoints(np.array([[[u, v]]], float), *self._lens).flat
            if abs(true_x) + abs(true_y) < 1e3:  # outside its calibrated field, the model diverges
                x, y = float(true_x), float(true_y)
        z = 1 / sqrt(x * x + y * y + 1)
        return (x * z, y * z, z)

    def project(self, point: Sequence[float]) -> tuple[float, float]:
        """The pixel that shows a point in front of the lens."""
        if self.distortion or self.fisheye:
            lens, still = cv2.fisheye if self.fisheye else cv2, np.zeros(3)
            u, v = lens.projectPoints(np.array([[point]], float), still, still, *self._lens)[0].flat
            return (float(u), float(v))
        x, y, z = point
        return (self.cx + self.fx * x / z, self.cy + self.fy * y / z)

    def pixels_per_radian(self, u: float, v: float) -> float:
        """How large a small, distant disc looks at this pixel: the root of the area's scale."""
        x, y, z = self.ray(u, v)
        if not (self.distortion or self.fisheye):
            return sqrt(self.fx * self.fy / z**3)
        centre = np.array([x, y, z])
        across, down = self.ray(u + 1, v) - centre, self.ray(u, v + 1) - centre
        return float((across @ across * (down @ down) - (across @ down) ** 2) ** -0.25)

    @cached_property
    def _lens(self) -> tuple[Array, Array]:
        matrix = np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])
        return matrix, np.array(self.distortion or (0.0,) * 4)
