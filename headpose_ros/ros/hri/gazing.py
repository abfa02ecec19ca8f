"""Who looks at whom, for ROS4HRI. It names persons, so only faces that are matched to one count."""

import re
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile

from headpose_ros.attention.scene import ROBOT
from headpose_ros.pipeline.result import FrameResult
from headpose_ros.ros.callbacks import Callbacks
from headpose_ros.ros.hri.names import GAZE_TYPE
from headpose_ros.ros.interfaces import TYPES, message_class

_FACE_ID_TOPIC = re.compile(r"/humans/persons/([^/]+)/face_id")
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Gazing:
    def __init__(self, callbacks: Callbacks) -> None:
        self._callbacks, self._class, node = callbacks, message_class(GAZE_TYPE), callbacks.node
        self._publisher = node.create_publisher(self._class, "/humans/interactions/gazing", 100)
        self._subscriptions: dict[str, Any] = {}
        self._faces: dict[str, str] = {}
        """Each person's face, the latest match last."""

    def follow(self) -> None:
        """Keep up with the person manager's matches, while someone listens."""
        node, topics = self._callbacks.node, {}
        if self._publisher.get_subscription_count():
            topics = {
                match[1]: topic
                for topic, _ in node.get_topic_names_and_types()
                if (match := _FACE_ID_TOPIC.fullmatch(topic)) and node.count_publishers(topic)
            }
        for person in self._subscriptions.keys() - topics.keys():
            self._callbacks.unsubscribe(self._subscriptions.pop(person))
            self._faces.pop(person, None)
        for person in topics.keys() - self._subscriptions.keys():
            self._subscriptions[person] = self._callbacks.subscribe(
                TYPES.String, topics[person], _LATCHED, partial(self._on_face_id, person)
            )

    def publish(self, result: FrameResult) -> None:
        if not self._faces:
            return
        persons = {f"face:{face}": person for person, face in self._faces.items()}
        receivers = persons | {ROBOT: ""}
        header = TYPES.header(result.stamp_ns, result.frame_id)
        for head in result.heads:
            sender = persons.get(f"face:{head.id}")
            receiver = next((receivers[key] for key in head.focus if key in receivers), None)
            if sender and receiver is not None:
                self._publisher.publish(
                    self._class(header=header, sender=sender, receiver=receiver)
                )

    def close(self) -> None:
        self._callbacks.node.destroy_publisher(self._publisher)

    def _on_face_id(self, person: str, message: Any, _: object) -> None:
        self._faces.pop(person, None)
        self._faces[person] = message.data
