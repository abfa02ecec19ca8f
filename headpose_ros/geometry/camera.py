"""A camera's intrinsics: between pixels and rays of its optical frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import atan2, cos, hypot, isfinite, pi, radians, sin, sqrt, tan

import numpy as np

from headpose_ros.errors import InputError
from headpose_ros.geometry.rotations import Vector

ASSUMED_FIELD_OF_VIEW_DEG = 60.0
_COEFFICIENT_COUNTS = {False: (0, 4, 5, 8, 12, 14), True: (0, 4)}
_NUDGE = 1e-6
_MAX_NEWTON_STEPS = 20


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
        """The unit vector towards what a pixel shows. A fisheye may see behind its own plane."""
        x, y, _ = self._undistort(u, v)
        if self.fisheye:
            angle = hypot(x, y) or _NUDGE
            return (x * sin(angle) / angle, y * sin(angle) / angle, cos(angle))
        z = 1 / sqrt(x * x + y * y + 1)
        return (x * z, y * z, z)

    def project(self, point: Sequence[float]) -> tuple[float, float]:
        """The pixel that shows a point. Unless the lens is a fisheye, it must lie in front."""
        x, y, z = point
        off_axis = hypot(x, y) or _NUDGE
        scale = atan2(off_axis, z) / off_axis if self.fisheye else 1 / z
        x, y = self._distort(x * scale, y * scale) if self.distortion else (x * scale, y * scale)
        return (self.cx + self.fx * x, self.cy + self.fy * y)

    def pixels_per_radian(self, u: float, v: float) -> float:
        """How large a small, distant disc looks at this pixel: the root of the area's scale."""
        x, y, area = self._undistort(u, v)
        if self.fisheye:
            angle = min(hypot(x, y), pi - 0.01) or _NUDGE
            area *= angle / sin(angle)
        else:
            area *= (x * x + y * y + 1) ** 1.5
        return sqrt(self.fx * self.fy * area)

    def _undistort(self, u: float, v: float) -> tuple[float, float, float]:
        """Invert `_distort` at a pixel by Newton's method. Also, how much it enlarges areas there.

        OpenCV's own inverse is slower for one point, and stops short of a fisheye's rim.
        """
        x = seen_x = (u - self.cx) / self.fx
        y = seen_y = (v - self.cy) / self.fy
        if not self.distortion:
            return x, y, 1.0
        best, least_miss = (x, y, 1.0), 1e3
        for _ in range(_MAX_NEWTON_STEPS):
            p, q = self._distort(x, y)
            px, qx = self._distort(x + _NUDGE, y)
            py, qy = self._distort(x, y + _NUDGE)
            px, qx, py, qy = px - p, qx - q, py - p, qy - q
            determinant, miss = px * qy - py * qx, hypot(p - seen_x, q - seen_y)
            if not (determinant > 0 and miss < least_miss):
                # Outside its calibrated field the model folds over. Go halfway back.
                x, y = (
                    ((x + best[0]) / 2, (y + best[1]) / 2) if least_miss < 1e3 else (x / 2, y / 2)
                )
                continue
            best, least_miss = (x, y, determinant / _NUDGE**2), miss
            if miss < 1e-5:
                break
            x -= _NUDGE * (qy * (p - seen_x) - py * (q - seen_y)) / determinant
            y -= _NUDGE * (px * (q - seen_y) - qx * (p - seen_x)) / determinant
        return best

    def _distort(self, x: float, y: float) -> tuple[float, float]:
        """OpenCV's lens models. (x, y) is as long as the ray's tangent, or a fisheye's angle."""
        r2 = x * x + y * y
        if self.fisheye:
            k1, k2, k3, k4 = self.distortion
            radial = 1 + r2 * (k1 + r2 * (k2 + r2 * (k3 + r2 * k4)))
            return x * radial, y * radial
        k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, tilt_x, tilt_y = self._coefficients
        radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
        radial /= 1 + r2 * (k4 + r2 * (k5 + r2 * k6)) or _NUDGE
        x, y = (
            x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + r2 * s2),
            y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) + r2 * (s3 + r2 * s4),
        )
        if tilt_x or tilt_y:
            w = x * sin(tilt_y) + (cos(tilt_x) - y * sin(tilt_x)) * cos(tilt_y)
            return x * cos(tilt_x) / w, (y * cos(tilt_y) - x * sin(tilt_x) * sin(tilt_y)) / w
        return x, y

    @cached_property
    def _coefficients(self) -> tuple[float, ...]:
        return (*self.distortion, *[0.0] * (14 - len(self.distortion)))
