"""A person's constant offset, learnt while they look at something whose place is known."""

from statistics import median

from headpose_ros.attention.scene import Scene
from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import IDENTITY, Quaternion
from headpose_ros.tracking.pose import TrackedPose

CALIBRATION_S = 0.7


class Calibration:
    """It corrects where the head points. A look says nothing of roll, which stays as it is."""

    def __init__(self, key: str, offset: Quaternion | None, now: float) -> None:
        """`offset` is the one that the heads already have."""
        self._key, self._offset, self._started_at = key, offset or IDENTITY, now
        self._misses: list[tuple[float, float]] = []

    def add(self, head: TrackedPose, scene: Scene) -> None:
        if head.measured and self._key in scene:
            bearing = scene.bearing(head, self._key)
            self._misses.append((bearing.pitch, bearing.yaw))

    def is_over(self, now: float) -> bool:
        return now - self._started_at >= CALIBRATION_S

    def offset(self) -> Quaternion:
        if not self._misses:
            return self._offset
        pitch, yaw = (median(angles) for angles in zip(*self._misses, strict=True))
        return rotations.multiply(self._offset, rotations.from_rotation_vector((0.0, pitch, yaw)))
