"""An example to copy: greet each person once, when they have stopped and look at the robot."""

from math import dist, hypot
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String
from vision_msgs.msg import Detection2DArray

from headpose_ros.ros.running import ros_running, spin

NEAR_M = 3.0
STILL_M, STILL_S = 0.25, 1.0  # to have stopped is to stay within this distance for this long


class Greeter(Node):
    def __init__(self) -> None:
        super().__init__("greeter")
        self.stays: dict[str, tuple[float, tuple[float, ...]]] = {}  # since when, and where
        self.greeted: set[str] = set()
        self.speech = self.create_publisher(String, "greeting", 10)
        self.create_subscription(Detection2DArray, "headpose/focus", self.on_focus, 10)
        self.create_subscription(Detection2DArray, "headpose/events", self.on_events, 100)

    def on_focus(self, faces: Any) -> None:
        now = faces.header.stamp.sec + faces.header.stamp.nanosec / 1e9
        for face in faces.detections:
            look, head = face.results[0].hypothesis, face.results[0].pose.pose.position
            place = (head.x, head.y, head.z)
            if face.id not in self.stays or dist(place, self.stays[face.id][1]) > STILL_M:
                self.stays[face.id] = (now, place)
            stopped = now - self.stays[face.id][0] >= STILL_S and hypot(*place) < NEAR_M
            if stopped and look.class_id == "robot" and face.id not in self.greeted:
                self.greeted.add(face.id)
                self.speech.publish(String(data=f"Hello, {face.id}!"))

    def on_events(self, events: Any) -> None:
        for event in events.detections:
            if event.results[0].hypothesis.class_id == "left":
                self.stays.pop(event.id, None)
                self.greeted.discard(event.id)


if __name__ == "__main__":
    with ros_running() as running:
        spin(Greeter(), running)
