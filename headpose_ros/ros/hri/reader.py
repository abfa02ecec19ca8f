"""`ros4hri: read`: the subscriptions to another detector's faces."""

from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from headpose_ros.messages.hri_faces import FACES, IDS_TYPE, ROI_TYPE, TRACKED, HriFaces
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.ros.feed import Feed, subscribe
from headpose_ros.ros.hri.names import can_name_topic
from headpose_ros.ros.interfaces import message_class
from headpose_ros.ros.waiting import drain
from headpose_ros.tracking.options import MAX_FACES

_ROI_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)  # suits any publisher


class FaceReader:
    def __init__(self, node: Any) -> None:
        self._node = node
        self._tracked = Feed(node, [IDS_TYPE])
        self._subscriptions: dict[str, Any] = {}
        self._faces = HriFaces()

    def follow(self) -> None:
        self._tracked.follow([TRACKED], depth=1)

    def collect(self, pipeline: Pipeline) -> bool:
        """Pass on the faces, and say whether the other detector was heard from."""
        heard = False
        for message in self._tracked.messages():
            heard = True
            self._track(set(filter(can_name_topic, message.ids[:MAX_FACES])))
        for face, subscription in self._subscriptions.items():
            for roi in drain(subscription):
                heard = True
                self._faces.add_roi(face, roi)
        self._faces.feed(pipeline)
        return heard

    def close(self) -> None:
        self._tracked.close()
        self._track(set())

    def _track(self, faces: set[str]) -> None:
        self._faces.track(faces)
        for face in self._subscriptions.keys() - faces:
            self._node.destroy_subscription(self._subscriptions.pop(face))
        for face in sorted(faces - self._subscriptions.keys()):
            topic, kind = f"{FACES}/{face}/roi", message_class(ROI_TYPE)
            self._subscriptions[face] = subscribe(self._node, kind, topic, _ROI_QOS)
