"""A head pose with an identity and a velocity."""

from math import exp

from headpose_ros.estimators.measurement import Measurement
from headpose_ros.estimators.pose import Conventions, FaceSize, HeadPose, lazy
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Box, Window
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Quaternion, Vector
from headpose_ros.tracking.mounting import Mounting


class TrackedPose(HeadPose):
    """With a `mounting`, the measurement and the camera are those of the upright view.

    Angles and label then stay in that view, and all else is put back in the real camera's terms.
    """

    def __init__(
        self,
        measurement: Measurement,
        camera: Camera,
        conventions: Conventions,
        id: str,
        measured: bool = True,
        size: FaceSize | None = None,
        drift: Vector = (0.0, 0.0, 0.0),
        mounting: Mounting | None = None,
    ) -> None:
        """`drift` is that of `Motion`."""
        super().__init__(measurement, camera, conventions, size)
        self.id, self.mounting, self._drift = id, mounting, drift
        self.measured = measured
        """False while the face is briefly unreadable, and its last pose is carried on."""

    def __repr__(self) -> str:
        return super().__repr__().replace("(", f"({self.id}, ", 1)

    @property
    def window(self) -> Window:
        """The face's centre, size and turn in the image."""
        window = self.measurement.window
        return self.mounting.window_to_image(window) if self.mounting else window

    @lazy
    def box(self) -> Box:
        box = self.conventions.box_of(self.measurement.window)
        return self.mounting.box_to_image(box) if self.mounting else box

    @lazy
    def facing(self) -> Quaternion:
        window = self.measurement.window
        facing = rotations.facing_along(self.camera.ray(window.x, window.y))
        if self.mounting:
            return rotations.multiply(self.mounting.view_pose.rotation, facing)
        return facing

    @lazy
    def velocity(self) -> Vector:
        """Metres a second in the optical frame, less the camera's own motion if that is known."""
        x, y, width, height, angle = self.measurement.window
        across, down, growth = self._drift
        step = 0.01
        scale = exp(growth * step)
        window = Window(x + across * step, y + down * step, width * scale, height * scale, angle)
        soon = TrackedPose(
            self.measurement._replace(window=window),
            self.camera,
            self.conventions,
            self.id,
            size=self.size,
            mounting=self.mounting,
        )
        (a, b, c), (x, y, z) = soon.position, self.position
        return ((a - x) / step, (b - y) / step, (c - z) / step)
