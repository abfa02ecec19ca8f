"""`ros4hri: read`: another detector's faces, as the pipeline's detections."""

from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from headpose_ros.geometry.boxes import Box
from headpose_ros.messages.inputs import stamp_ns
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.ros import hri
from headpose_ros.ros.feed import Feed, subscribe
from headpose_ros.ros.interfaces import message_class
from headpose_ros.ros.waiting import drain
from headpose_ros.tracking.options import MAX_FACES

_ROI_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)  # suits any publisher
_ROI_LIFE_NS = 500_000_000


class FaceReader:
    """Each face has a topic of its own. Their newest boxes are put together into one list."""

    TOPIC = hri.TRACKED

    def __init__(self, node: Any) -> None:
        self._node = node
        self._tracked = Feed(node, [hri.IDS_TYPE])
        self._subscriptions: dict[str, Any] = {}
        self._boxes: dict[str, tuple[int, Box]] = {}

    def follow(self) -> None:
        self._tracked.follow([hri.TRACKED], depth=1)

    def collect(self, pipeline: Pipeline) -> bool:
        """Pass on the faces, and say whether the other detector was heard from."""
        heard = news = False
        for message in self._tracked.messages():
            heard = True
            news = self._track(message.ids) or not message.ids
        for face, subscription in self._subscriptions.items():
            for roi in drain(subscription):
                box = Box(roi.xmin, roi.ymin, roi.xmax - roi.xmin, roi.ymax - roi.ymin)
                self._boxes[face], news = (stamp_ns(roi.header), box), True
        if news:
            newest = max((stamp for stamp, _ in self._boxes.values()), default=0)
            current = {
                face: box
                for face, (stamp, box) in self._boxes.items()
                if newest - stamp <= _ROI_LIFE_NS
            }
            pipeline.add_faces(newest, list(current.values()), list(current))
        return heard or news

    def close(self) -> None:
        self._tracked.close()
        self._track([])

    def _track(self, ids: list[str]) -> bool:
        """Subscribe to these faces and no others. Say whether one has left."""
        faces = set(filter(hri.can_name_topic, ids[:MAX_FACES]))
        departed = self._subscriptions.keys() - faces
        for face in departed:
            self._node.destroy_subscription(self._subscriptions.pop(face))
            self._boxes.pop(face, None)
        for face in sorted(faces - self._subscriptions.keys()):
            topic, kind = f"{hri.FACES}/{face}/roi", message_class(hri.ROI_TYPE)
            self._subscriptions[face] = subscribe(self._node, kind, topic, _ROI_QOS)
        return bool(departed)
