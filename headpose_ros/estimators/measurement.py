"""What is measured of a face in one image. It does not depend on the camera."""

from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.rotations import Vector


class Measurement(NamedTuple):
    window: Window
    """Corrected."""
    pose: Vector
    """(swing_y, swing_z, twist) against the line of sight, as in `geometry.rotations`."""
    covariance: list[list[float]]
    """Of `pose`, 3×3."""
    face_score: float
    shift: float = 0.0
    """How far the last pass moved the window, in its sides. Far means that it had not settled."""
    descriptor: "Array | None" = None
    """The HOG that the face score was read from. It tells faces apart for a few seconds."""
    label_source: "Measurement | None" = None
    """The other method's measurement, where the label comes from that one."""

    @property
    def swing_variance(self) -> float:
        """The variance of the head's direction, summed over its two axes."""
        return self.covariance[0][0] + self.covariance[1][1]

    def from_euler(self) -> "Measurement":
        """Read `pose` and `covariance` as yaw, pitch and roll, and convert them."""
        step = 1e-4
        points = (np.array(self.pose) + step * np.eye(4, 3, -1)).tolist()
        pose, *nudged = [rotations.to_swing_twist(rotations.from_euler(*each)) for each in points]
        slopes = ((np.array(nudged) - pose + np.pi) % (2 * np.pi) - np.pi) / step
        return self._replace(pose=pose, covariance=(slopes.T @ self.covariance @ slopes).tolist())
