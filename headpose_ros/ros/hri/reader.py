"""`ros4hri: read`: the subscriptions to another detector's faces."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from headpose_ros.messages.hri_faces import FACES, IDS_TYPE, ROI_TYPE, HriFaces
from headpose_ros.ros.callbacks import Callbacks
from headpose_ros.ros.feed import Feed
from headpose_ros.ros.hri.names import can_name_topic
from headpose_ros.ros.interfaces import message_class
from headpose_ros.tracking.options import MAX_FACES

_ROI_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)  # suits any publisher


class FaceReader(Feed):
    """The list of tracked faces, and a subscription to each one's box."""

    def __init__(self, callbacks: Callbacks, on_box: Callable[[], None]) -> None:
        super().__init__(callbacks, [IDS_TYPE], self._on_tracked)
        self.faces, self._on_box = HriFaces(), on_box
        self._boxes: dict[str, Any] = {}

    def _on_tracked(self, message: Any, _: object) -> None:
        faces = set(filter(can_name_topic, message.ids[:MAX_FACES]))
        self.faces.track(faces)
        for face in self._boxes.keys() - faces:
            self._callbacks.unsubscribe(self._boxes.pop(face))
        for face in sorted(faces - self._boxes.keys()):
            self._boxes[face] = self._callbacks.subscribe(
                message_class(ROI_TYPE),
                f"{FACES}/{face}/roi",
                _ROI_QOS,
                partial(self._on_roi, face),
            )

    def _on_roi(self, face: str, roi: Any, _: object) -> None:
        self._heard_at = time.monotonic()
        self.faces.add_roi(face, roi)
        self._on_box()
