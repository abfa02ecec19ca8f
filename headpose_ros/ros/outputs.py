"""The node's publishers. A message is built only while its topic has a subscriber."""

import time
from collections import defaultdict
from typing import Any

from rclpy.duration import Duration
from rclpy.qos_overriding_options import QoSOverridingOptions

from headpose_ros.features.frame import Frame
from headpose_ros.messages.frame_names import FrameNames
from headpose_ros.messages.outputs import OUTPUTS, FrameMessages
from headpose_ros.pipeline.drawing import draw
from headpose_ros.pipeline.result import FrameResult
from headpose_ros.pipeline.settings import Settings
from headpose_ros.ros.interfaces import TYPES, image_message, message_class

try:
    from rclpy.event_handler import PublisherEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks  # type: ignore[attr-defined]

_QUEUE = 10
_FAREWELL_S = 0.5


class Outputs:
    def __init__(self, node: Any) -> None:
        self._node = node
        self._outputs, self._frame_names = [], FrameNames()
        absent = defaultdict(list)
        for topic, output in OUTPUTS.items():
            if kind := message_class(output.type):
                self._outputs.append((self._advertise(kind, topic, _QUEUE), output.build))
            else:
                absent[output.type.partition("/")[0]].append(topic)
        self._overlay = self._advertise(TYPES.Image, "~/overlay", 1)
        if absent:
            left_out = [f"{', '.join(topics)} (no {name})" for name, topics in absent.items()]
            node.get_logger().info(f"left out for want of a message package: {'; '.join(left_out)}")

    def publish(self, result: FrameResult, settings: Settings, frame: Frame | None) -> None:
        messages = FrameMessages(TYPES, result, settings, self._frame_names)
        for publisher, build in self._outputs:
            if publisher.get_subscription_count() and (message := build(messages)) is not None:
                publisher.publish(message)
        if frame is not None and self._overlay.get_subscription_count():
            self._overlay.publish(image_message(draw(frame, result), messages.header))

    def close(self) -> None:
        """DDS drops what a destroyed publisher has not delivered, such as the closing events."""
        deadline = time.monotonic() + _FAREWELL_S
        for publisher in (self._overlay, *(publisher for publisher, _ in self._outputs)):
            if (left := deadline - time.monotonic()) > 0:
                publisher.wait_for_all_acked(Duration(seconds=left))
            self._node.destroy_publisher(publisher)

    def _advertise(self, kind: Any, topic: str, depth: int) -> Any:
        return self._node.create_publisher(
            kind,
            topic,
            depth,
            qos_overriding_options=QoSOverridingOptions.with_default_policies(),
            # An executor waits on each of these anew for every message. The subscriber has its own.
            event_callbacks=PublisherEventCallbacks(use_default_callbacks=False),
        )
