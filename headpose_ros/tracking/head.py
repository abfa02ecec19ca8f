"""A head pose with an identity: what the tracker reports."""

from collections.abc import Sequence

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimators.pose import HeadPose, lazy
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Box, Window
from headpose_ros.geometry.rotations import Quaternion, Vector
from headpose_ros.tracking.attention import ROBOT, Surroundings
from headpose_ros.tracking.mounting import Mounting


class TrackedHead(HeadPose):
    """One person's head in one image, filtered over time."""

    id: str
    measured: bool
    """False while the face is briefly unreadable, and its last pose is carried on."""
    focus: Sequence[str] = ()
    """The keys of `attention` at which it has looked for the dwell time, likeliest first."""
    surroundings: Surroundings

    def __repr__(self) -> str:
        return super().__repr__().replace("(", f"({self.id}, ", 1)

    @property
    def window(self) -> Window:
        """The face's centre, size and turn in the image."""
        return self.measurement.window

    @lazy
    def attention(self) -> dict[str, float]:
        """How likely it looks at `robot`, `face:<id>` and `target:<name>`, likeliest first."""
        return self.surroundings.attention_of(self)

    @property
    def attending(self) -> bool:
        """Whether it has looked at the robot for the dwell time."""
        return ROBOT in self.focus


class MountedHead(TrackedHead):
    """A head that was read in the upright view of a turned or mirrored image.

    Its angles and label are those of the upright view; all else is put back in the camera's terms.
    """

    mounting: Mounting

    @lazy
    def _upright(self) -> HeadPose:
        return HeadPose(self.measurement, self.camera, self.conventions)

    @property
    def window(self) -> Window:
        return self.mounting.window_to_image(self.measurement.window)

    @lazy
    def box(self) -> Box:
        return self.mounting.box_to_image(self._upright.box)

    @lazy
    def ray(self) -> Vector:
        return self.mounting.view_pose.apply(self._upright.ray)

    @lazy
    def quaternion(self) -> Quaternion:
        return rotations.multiply(self.mounting.view_pose.rotation, self._upright.quaternion)

    @lazy
    def covariance(self) -> Array:
        axes = [self.mounting.view_pose.apply(axis) for axis in np.eye(3).tolist()]
        turn = np.kron(np.eye(2), axes)
        return turn.T @ self._upright.covariance @ turn
