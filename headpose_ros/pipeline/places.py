"""Where TF puts the camera, the robot and the targets at an image's stamp."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from headpose_ros.errors import InputError
from headpose_ros.geometry.rotations import Vector
from headpose_ros.geometry.transform import Transform
from headpose_ros.pipeline.options import PipelineOptions
from headpose_ros.pipeline.problems import Problems
from headpose_ros.pipeline.targets import parse_targets
from headpose_ros.pipeline.transforms import TransformBuffer, TransformError

StampedTransform = tuple[str, str, int, Sequence[float], Sequence[float]]
"""Parent, child, stamp in nanoseconds, translation and quaternion."""


class Places:
    def __init__(self, options: PipelineOptions, problems: Problems) -> None:
        self._problems, self._buffer = problems, TransformBuffer()
        self.configure(options)

    def configure(self, options: PipelineOptions) -> None:
        self._fixed, self._robot = options.fixed_frame, options.robot_frame
        self._targets = parse_targets(options.targets)
        self.wanted = bool(self._fixed or self._robot or self._targets)

    def add(self, transforms: Iterable[StampedTransform], static: bool = False) -> None:
        for transform in transforms:
            with suppress(InputError):  # if it was needed, the failed look-up names its frame
                self._buffer.add(*transform, static)

    def at(
        self, stamp_ns: int, frame_id: str
    ) -> tuple[Transform | None, Vector | None, dict[str, Vector]]:
        """The camera's pose in the fixed frame, and the robot and targets in the camera's frame."""
        if not self.wanted:
            return None, None, {}

        def find(subject: str, parent: str, child: str) -> Transform | None:
            try:
                pose = self._buffer.lookup(parent, child, stamp_ns)
            except TransformError as error:
                self._problems.note(subject, f"{subject} is ignored: {error}")
                return None
            self._problems.note(subject, "")
            return pose

        camera_pose = find("fixed_frame", self._fixed, frame_id) if self._fixed else None
        robot_pose = find("robot_frame", frame_id, self._robot) if self._robot else None
        targets = {
            name: pose.apply(point)
            for name, frame, point in self._targets
            if (pose := find(f"target {name}", frame_id, frame))
        }
        return camera_pose, robot_pose.translation if robot_pose else None, targets
