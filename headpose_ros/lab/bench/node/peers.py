"""The nodes that the benchmark compares with. Each answers every image on `~/poses`."""

import sys
from contextlib import suppress
from typing import Any

import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.lifecycle import LifecycleNode

from headpose_ros.ros.interfaces import TYPES
from headpose_ros.ros.running import keep_freed_memory
from headpose_ros.ros.waiting import Waiter, drain


def empty(with_executor: bool) -> None:
    """Receive images and detections, and publish a pose that was never measured.

    With the executor it is a plain rclpy node. Without, it has the real node's loop and allocator.
    """
    node = LifecycleNode("peer")
    poses = node.create_publisher(TYPES.PoseArray, "~/poses", 10)

    def on_image(image: Any) -> None:
        pose = TYPES.pose((0, 0, 1), (0, 0, 0, 1))
        poses.publish(TYPES.PoseArray(header=image.header, poses=[pose]))

    images = node.create_subscription(TYPES.Image, "image", on_image, 1)
    faces = node.create_subscription(TYPES.Detection2DArray, "faces", lambda _: None, 10)
    if with_executor:
        rclpy.spin(node)
    keep_freed_memory()
    waiter = Waiter(node)
    while node.context.ok():
        waiter.wait(images, 0.25)
        for subscription in (faces, images):
            for message in drain(subscription):
                subscription.callback(message)


def face_mesh(faces: int) -> None:
    """MediaPipe Face Mesh in video mode, told how many faces there are. It fits no pose."""
    import cv2
    from mediapipe.python.solutions.face_mesh import FaceMesh

    cv2.setNumThreads(1)
    mesh, node = FaceMesh(max_num_faces=faces), rclpy.create_node("peer")
    poses = node.create_publisher(TYPES.PoseArray, "~/poses", 10)

    def on_image(image: Any) -> None:
        bgr = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)
        found = mesh.process(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)).multi_face_landmarks or ()
        noses = [face.landmark[1] for face in found]
        answer = [TYPES.pose((nose.x, nose.y, nose.z), (0, 0, 0, 1)) for nose in noses]
        poses.publish(TYPES.PoseArray(header=image.header, poses=answer))

    node.create_subscription(TYPES.Image, "image", on_image, 1)
    rclpy.spin(node)


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        if sys.argv[1] == "face-mesh":
            face_mesh(faces=int(sys.argv[2]))
        else:
            empty(with_executor=sys.argv[1] == "executor")
