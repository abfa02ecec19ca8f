"""The parts that outgoing messages share, built from rclpy's classes or from rosbags' alike."""

from collections.abc import Callable, Sequence
from typing import Any

from headpose_ros.arrays import Array

_PACKAGES = {
    "builtin_interfaces": "Duration Time",
    "geometry_msgs": (
        "Point Pose PoseArray PoseStamped PoseWithCovariance Quaternion QuaternionStamped "
        "Transform TransformStamped Vector3 Vector3Stamped"
    ),
    "sensor_msgs": "CameraInfo CompressedImage Image RegionOfInterest",
    "std_msgs": "Bool ColorRGBA Header String",
    "tf2_msgs": "TFMessage",
    "vision_msgs": (
        "BoundingBox2D Detection2D Detection2DArray ObjectHypothesis ObjectHypothesisWithPose "
        "Point2D Pose2D"
    ),
    "visualization_msgs": "Marker MarkerArray",
}
FULL_NAMES = {
    name: f"{package}/msg/{name}" for package, names in _PACKAGES.items() for name in names.split()
}


class MessageTypes:
    """Message classes by short name, as `types.Pose`, each looked up when it is first used.

    `resolve` turns `geometry_msgs/msg/Pose` into what builds one from keywords. Every number
    passes through `float`: rclpy sends an int or a NumPy scalar in a float field as garbage.
    """

    def __init__(self, resolve: Callable[[str], Any]) -> None:
        self._resolve = resolve

    def __getattr__(self, name: str) -> Any:
        if name not in FULL_NAMES:
            raise AttributeError(name)
        found = self.__dict__[name] = self._resolve(FULL_NAMES[name])
        return found

    def header(self, stamp_ns: int, frame_id: str) -> Any:
        seconds, nanoseconds = divmod(stamp_ns, 1_000_000_000)
        return self.Header(stamp=self.Time(sec=seconds, nanosec=nanoseconds), frame_id=frame_id)

    def vector(self, values: Sequence[float]) -> Any:
        x, y, z = values
        return self.Vector3(x=float(x), y=float(y), z=float(z))

    def quaternion(self, values: Sequence[float]) -> Any:
        x, y, z, w = values
        return self.Quaternion(x=float(x), y=float(y), z=float(z), w=float(w))

    def pose(self, position: Sequence[float], orientation: Sequence[float]) -> Any:
        x, y, z = position
        return self.Pose(
            position=self.Point(x=float(x), y=float(y), z=float(z)),
            orientation=self.quaternion(orientation),
        )

    def transform(
        self, header: Any, child: str, translation: Sequence[float], rotation: Sequence[float]
    ) -> Any:
        motion = self.Transform(
            translation=self.vector(translation), rotation=self.quaternion(rotation)
        )
        return self.TransformStamped(header=header, child_frame_id=child, transform=motion)

    def detection(self, header: Any, name: str, box: Sequence[float], results: list[Any]) -> Any:
        x, y, width, height = map(float, box)
        centre = self.Pose2D(position=self.Point2D(x=x + width / 2, y=y + height / 2), theta=0.0)
        bbox = self.BoundingBox2D(center=centre, size_x=width, size_y=height)
        return self.Detection2D(header=header, results=results, bbox=bbox, id=name)

    def hypothesis(self, name: str, score: float, pose_with_covariance: Any) -> Any:
        return self.ObjectHypothesisWithPose(
            hypothesis=self.ObjectHypothesis(class_id=name, score=float(score)),
            pose=pose_with_covariance,
        )

    def bgr_image(self, header: Any, pixels: Array) -> Any:
        """For bags. rclpy would check a NumPy buffer byte by byte."""
        height, width, _ = pixels.shape
        size = {"height": height, "width": width, "step": 3 * width}
        return self.Image(header=header, encoding="bgr8", data=pixels.ravel(), **size)
