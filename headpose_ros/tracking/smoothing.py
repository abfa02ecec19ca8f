"""The temporal filter on a head's rotation."""

from headpose_ros.geometry.rotations import Vector

NOISE_SHARE = 0.25
"""How much of the estimator's standard deviation changes from frame to frame; the rest is bias."""
CALM = 0.0005
AGILITY = 0.05
MEMORY_S = 0.08


class RotationFilter:
    def __init__(self, pose: Vector, covariance: list[list[float]]) -> None:
        self.pose = pose
        self._variances = (1.0, 1.0, 1.0)

    def update(
        self, pose: Vector, covariance: list[list[float]], step: float, smoothing: float
    ) -> Vector:
        self.pose = pose
        return pose
