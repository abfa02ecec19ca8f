"""The node's output messages, built from a `FrameResult` once for the node and for bags."""

from collections.abc import Callable
from typing import Any, NamedTuple

from headpose_ros.attention.head import TrackedHead
from headpose_ros.estimators.pose import lazy
from headpose_ros.geometry import rotations
from headpose_ros.messages.builder import FULL_NAMES, MessageTypes
from headpose_ros.messages.frame_names import FrameNames
from headpose_ros.messages.markers import markers_of
from headpose_ros.pipeline.result import FrameResult
from headpose_ros.pipeline.settings import Settings


class FrameMessages:
    """Each method builds one topic's message, or None if this frame has nothing to say there.

    The messages of a frame share their header and poses, which are built at most once.
    """

    def __init__(
        self,
        types: MessageTypes,
        result: FrameResult,
        settings: Settings,
        frame_names: FrameNames | None = None,
    ) -> None:
        """Give all the frames of a stream the same `frame_names`."""
        self._types, self._result, self._settings = types, result, settings
        self._frame_names = frame_names or FrameNames()

    @lazy
    def header(self) -> Any:
        return self._types.header(self._result.stamp_ns, self._result.frame_id)

    @lazy
    def _poses(self) -> list[Any]:
        return [self._types.pose(head.position, head.quaternion) for head in self._result.heads]

    @lazy
    def _uncertain_poses(self) -> list[Any]:
        return list(map(self._uncertain, self._result.heads, self._poses))

    def orientation(self) -> Any:
        types, head = self._types, self._result.primary
        if head is None:
            return None
        return types.QuaternionStamped(
            header=self.header, quaternion=types.quaternion(head.quaternion)
        )

    def angles(self) -> Any:
        types, head = self._types, self._result.primary
        if head is None:
            return None
        return types.Vector3Stamped(header=self.header, vector=types.vector(head.angles[::-1]))

    def label(self) -> Any:
        head = self._result.primary
        return self._types.String(data="none" if head is None else head.label)

    def poses(self) -> Any:
        return self._types.PoseArray(header=self.header, poses=self._poses)

    def heads(self) -> Any:
        return self._detections(lambda head: [(head.label, head.label_probability)])

    def attention(self) -> Any:
        return self._detections(lambda head: head.attention.items())

    def focus(self) -> Any:
        return self._detections(lambda head: [(head.looks_at, head.looks_at_probability)])

    def events(self) -> Any:
        types, header, detections = self._types, self.header, []
        for face, kind, head in self._result.events:
            pose = self._uncertain(head, types.pose(head.position, head.quaternion))
            result = types.hypothesis(kind, 1.0, pose)
            detections.append(types.detection(header, face, head.box, [result]))
        return types.Detection2DArray(header=header, detections=detections) if detections else None

    def gesture(self) -> Any:
        head = self._result.primary
        return self._types.String(data=head.gesture) if head and head.gesture else None

    def attending(self) -> Any:
        return self._types.Bool(data=self._result.attender is not None)

    def attender(self) -> Any:
        types, head = self._types, self._result.attender
        if head is None:
            return None
        pose = types.pose(head.position, head.quaternion)
        return types.PoseStamped(header=self.header, pose=pose)

    def transforms(self) -> Any:
        if not (self._result.heads and self._result.frame_id and self._settings["publish_tf"]):
            return None  # tf2 refuses a frame with no parent.
        types, heads, transforms = self._types, self._result.heads, []
        names = self._frame_names.of([head.id for head in heads], self._settings)
        for head, children in zip(heads, names, strict=True):
            gaze = rotations.multiply(head.quaternion, rotations.FACE_TO_GAZE)
            for child, rotation in zip(children, (head.quaternion, gaze), strict=True):
                transforms.append(types.transform(self.header, child, head.position, rotation))
        return types.TFMessage(transforms=transforms)

    def markers(self) -> Any:
        return markers_of(self._types, self.header, self._result, self._poses)

    def _uncertain(self, head: TrackedHead, pose: Any) -> Any:
        return self._types.PoseWithCovariance(pose=pose, covariance=head.covariance.ravel())

    def _detections(self, scored_names: Callable[[Any], Any]) -> Any:
        types, header = self._types, self.header
        detections = [
            types.detection(
                header,
                head.id,
                head.box,
                [types.hypothesis(name, score, pose) for name, score in scored_names(head)],
            )
            for head, pose in zip(self._result.heads, self._uncertain_poses, strict=True)
        ]
        return types.Detection2DArray(header=header, detections=detections)


class Output(NamedTuple):
    type: str
    build: Callable[[FrameMessages], Any]


OUTPUTS = {
    topic: Output(FULL_NAMES[name], build)
    for topic, name, build in (
        ("~/orientation", "QuaternionStamped", FrameMessages.orientation),
        ("~/angles", "Vector3Stamped", FrameMessages.angles),
        ("~/label", "String", FrameMessages.label),
        ("~/poses", "PoseArray", FrameMessages.poses),
        ("~/heads", "Detection2DArray", FrameMessages.heads),
        ("~/attention", "Detection2DArray", FrameMessages.attention),
        ("~/focus", "Detection2DArray", FrameMessages.focus),
        ("~/events", "Detection2DArray", FrameMessages.events),
        ("~/gesture", "String", FrameMessages.gesture),
        ("~/attending", "Bool", FrameMessages.attending),
        ("~/attender", "PoseStamped", FrameMessages.attender),
        ("/tf", "TFMessage", FrameMessages.transforms),
        ("~/markers", "MarkerArray", FrameMessages.markers),
    )
}
