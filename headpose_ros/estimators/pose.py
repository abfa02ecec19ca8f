"""All that follows from a measurement and the camera."""

from collections.abc import Callable
from math import cos, degrees, pi, sin, sqrt
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimators.labels import LabelSet
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Box, Window
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Quaternion, Vector

_CENTRE_SIGMA = 0.03  # of the window's side
T = TypeVar("T")


class lazy(Generic[T]):
    """`functools.cached_property` without the lock that makes it slow before Python 3.12."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


class FaceSize(NamedTuple):
    """The metres across a face's corrected window, and their standard deviation as a share."""

    side_m: float
    sigma: float = 0.07
    """By default that of adults' faces, with the noise in a window's size."""


class Conventions(NamedTuple):
    """What turns a measurement into a head pose, but for the camera. See `GllimModel`."""

    labels: LabelSet
    box_aspect: float | None
    size: FaceSize
    """An average adult's."""
    sellion_m: Vector

    def box_of(self, window: Window) -> Box:
        stretch = sqrt(self.box_aspect or 1.0)
        return Window(window.x, window.y, window.width * stretch, window.height / stretch).box


class HeadPose:
    """One head. Angles are against the line of sight; the rest is in the image's optical frame.

    Each value is computed when it is first read.
    """

    def __init__(
        self,
        measurement: Measurement,
        camera: Camera,
        conventions: Conventions,
        size: FaceSize | None = None,
    ) -> None:
        self.measurement, self.camera, self.conventions = measurement, camera, conventions
        self.size = size or conventions.size

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({self.label}, yaw_deg={self.yaw_deg:.1f}, "
            f"pitch_deg={self.pitch_deg:.1f}, roll_deg={self.roll_deg:.1f})"
        )

    @property
    def face_score(self) -> float:
        """From 0 to 1: how much the corrected box looks like a face."""
        return self.measurement.face_score

    @lazy
    def box(self) -> Box:
        """The corrected box."""
        return self.conventions.box_of(self.measurement.window)

    @lazy
    def relative(self) -> Quaternion:
        """The rotation against the line of sight: the identity looks at the camera."""
        return rotations.from_swing_twist(*self.measurement.pose)

    @lazy
    def angles(self) -> Vector:
        """Yaw, pitch and roll in radians."""
        return rotations.to_euler(self.relative)

    @property
    def yaw_deg(self) -> float:
        return degrees(self.angles[0])

    @property
    def pitch_deg(self) -> float:
        return degrees(self.angles[1])

    @property
    def roll_deg(self) -> float:
        return degrees(self.angles[2])

    @lazy
    def sigma_deg(self) -> Vector:
        """The standard deviations of yaw, pitch and roll."""
        yaw, pitch, _ = self.angles
        c, s, level = cos(yaw), sin(yaw), max(cos(pitch), 1e-6)
        lean = sin(pitch) / level
        rates = [(c * lean, s * lean, 1.0), (-s, c, 0.0), (c / level, s / level, 0.0)]
        (aa, ab, ac), (_, bb, bc), (_, _, cc) = self.measurement.covariance
        sigmas = []
        for x, y, z in rates:
            a, b, c = [x * p + y * q + z * r for p, q, r in self._turns]
            variance = a * a * aa + b * b * bb + c * c * cc
            variance += 2 * (a * b * ab + a * c * ac + b * c * bc)
            sigmas.append(degrees(min(sqrt(abs(variance)), pi)))
        return (sigmas[0], sigmas[1], sigmas[2])

    @lazy
    def _turns(self) -> tuple[Vector, Vector, Vector]:
        return rotations.swing_twist_rates(*self.measurement.pose)

    @lazy
    def facing(self) -> Quaternion:
        """The orientation of an upright face in this place that looks at the lens."""
        window = self.measurement.window
        return rotations.facing_along(self.camera.ray(window.x, window.y))

    @lazy
    def ray(self) -> Vector:
        """The line of sight: the unit vector from the lens to the face."""
        return rotations.rotate(self.facing, (-1.0, 0.0, 0.0))

    @lazy
    def quaternion(self) -> Quaternion:
        """(x, y, z, w) of the face frame: x out of the face, y to its left, z to the scalp."""
        return rotations.multiply(self.facing, self.relative)

    @lazy
    def range(self) -> float:
        """Metres from the lens to the middle of the face. It follows from the face's size."""
        x, y, width, height, _ = self.measurement.window
        return self.size.side_m * self.camera.pixels_per_radian(x, y) / sqrt(width * height)

    @lazy
    def position(self) -> Vector:
        """The sellion, in metres."""
        (x, y, z), distance = self.ray, self.range
        dx, dy, dz = rotations.rotate(self.quaternion, self.conventions.sellion_m)
        scale = self.size.side_m / self.conventions.size.side_m
        return (x * distance + dx * scale, y * distance + dy * scale, z * distance + dz * scale)

    @lazy
    def covariance(self) -> Array:
        """6×6 as in REP-103: x, y, z, then rotation about the optical frame's fixed axes."""
        along = np.outer(self.ray, self.ray)
        turns = np.array([rotations.rotate(self.facing, turn) for turn in self._turns])
        covariance = np.zeros((6, 6))
        covariance[:3, :3] = (self.size.sigma * self.range) ** 2 * along
        covariance[:3, :3] += (_CENTRE_SIGMA * self.size.side_m) ** 2 * np.eye(3)
        covariance[3:, 3:] = turns.T @ self.measurement.covariance @ turns
        return covariance

    @property
    def labelled(self) -> "HeadPose":
        """The pose that the label is read from: this one, or the label's own estimator's."""
        source = self.measurement.label_source
        return self if source is None else HeadPose(source, self.camera, self.conventions)

    @lazy
    def label(self) -> str:
        yaw, pitch, _ = self.labelled.angles
        return self.conventions.labels.label(degrees(yaw), degrees(pitch))

    @lazy
    def label_probabilities(self) -> dict[str, float]:
        pose = self.labelled
        return self.conventions.labels.probabilities(pose.yaw_deg, pose.pitch_deg, pose.sigma_deg)

    @property
    def label_probability(self) -> float:
        return self.label_probabilities[self.label]
