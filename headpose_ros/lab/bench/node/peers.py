"""The nodes that the benchmark compares with. Each answers every image on `~/poses`.

They run as `headpose_node` does: on the same executor, with the same threads and allocator.
"""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from rclpy.lifecycle import LifecycleNode

from headpose_ros.ros.interfaces import TYPES
from headpose_ros.ros.running import ros_running, spin, tune_process

Locate = Callable[[Any], Sequence[Sequence[float]]]


def peer(locate: Locate) -> Any:
    node = LifecycleNode("peer")
    poses = node.create_publisher(TYPES.PoseArray, "~/poses", 10)

    def on_image(image: Any) -> None:
        answer = [TYPES.pose(position, (0, 0, 0, 1)) for position in locate(image)]
        poses.publish(TYPES.PoseArray(header=image.header, poses=answer))

    node.create_subscription(TYPES.Image, "image", on_image, 1)
    node.create_subscription(TYPES.CompressedImage, "image/compressed", on_image, 1)
    if TYPES.Detection2DArray:  # MediaPipe's environment need not have it
        node.create_subscription(TYPES.Detection2DArray, "faces", lambda _: None, 10)
    return node


def face_mesh(faces: int) -> Locate:
    """MediaPipe Face Mesh in video mode, told how many faces there are. It fits no pose."""
    from mediapipe.python.solutions.face_mesh import FaceMesh

    mesh = FaceMesh(max_num_faces=faces)

    def locate(image: Any) -> list[Sequence[float]]:
        data = np.frombuffer(image.data, np.uint8)
        if hasattr(image, "format"):
            bgr = cv2.imdecode(data, cv2.IMREAD_COLOR)
        else:
            bgr = data.reshape(image.height, image.width, 3)
        found = mesh.process(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)).multi_face_landmarks or ()
        return [(nose.x, nose.y, nose.z) for nose in (face.landmark[1] for face in found)]

    return locate


if __name__ == "__main__":
    locate = face_mesh(int(sys.argv[2])) if sys.argv[1] == "face-mesh" else lambda _: [(0, 0, 1)]
    tune_process()
    with ros_running() as running:
        spin(peer(locate), running)
