"""`ros4hri: provide`: the topics of a ROS4HRI face detector."""

from math import ceil, cos, floor, hypot, sin
from typing import Any, NamedTuple

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.attention.head import TrackedHead
from headpose_ros.features.frame import Frame
from headpose_ros.geometry.boxes import Window
from headpose_ros.messages.hri_faces import FACES, IDS_TYPE, ROI_TYPE, TRACKED
from headpose_ros.pipeline.result import FrameResult
from headpose_ros.ros.hri.names import can_name_topic
from headpose_ros.ros.interfaces import TYPES, image_message, message_class

PICTURE_SIDE = 128


class _FaceTopics(NamedTuple):
    roi: Any
    cropped: Any
    aligned: Any


class FaceProvider:
    """All topics are reliable and volatile, which libhri's and pyhri's default QoS receives."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._ids_class, self._roi_class = map(message_class, (IDS_TYPE, ROI_TYPE))
        self._tracked = node.create_publisher(self._ids_class, TRACKED, 1)
        self._faces: dict[str, _FaceTopics] = {}

    def publish(self, result: FrameResult, frame: Frame | None) -> None:
        header = TYPES.header(result.stamp_ns, result.frame_id)
        heads = {head.id: head for head in result.heads if can_name_topic(head.id)}
        for face in self._faces.keys() - heads.keys():
            self._retire(face)
        for face, head in heads.items():
            assert frame is not None
            self._publish_face(self._faces.get(face) or self._advertise(face), head, header, frame)
        self._tracked.publish(self._ids_class(header=header, ids=list(heads)))

    def problem(self) -> str:
        if self._node.count_publishers(self._tracked.topic_name) < 2:
            return ""
        return (
            f"another node also publishes {TRACKED}, which must be one complete list: "
            "stop that node, or set ros4hri to read"
        )

    def close(self) -> None:
        for face in list(self._faces):
            self._retire(face)
        self._node.destroy_publisher(self._tracked)

    def _advertise(self, face: str) -> _FaceTopics:
        kinds = (self._roi_class, TYPES.Image, TYPES.Image)
        topics = self._faces[face] = _FaceTopics._make(
            self._node.create_publisher(kind, f"{FACES}/{face}/{name}", 1)
            for name, kind in zip(_FaceTopics._fields, kinds, strict=True)
        )
        return topics

    def _retire(self, face: str) -> None:
        for publisher in self._faces.pop(face):
            self._node.destroy_publisher(publisher)

    def _publish_face(
        self, topics: _FaceTopics, head: TrackedHead, header: Any, frame: Frame
    ) -> None:
        if topics.roi.get_subscription_count():
            x, y, width, height = head.box
            shares = {
                "xmin": x / frame.width,
                "ymin": y / frame.height,
                "xmax": (x + width) / frame.width,
                "ymax": (y + height) / frame.height,
                "c": head.face_score,
            }
            clipped = {name: min(max(float(share), 0.0), 1.0) for name, share in shares.items()}
            topics.roi.publish(self._roi_class(header=header, **clipped))
        if topics.cropped.get_subscription_count():
            topics.cropped.publish(image_message(picture(frame, Window.of(head.box)), header))
        if topics.aligned.get_subscription_count():
            topics.aligned.publish(image_message(picture(frame, aligned_window(head)), header))


def aligned_window(head: TrackedHead) -> Window:
    """The head's box, turned as the face is in the image."""
    x, y, width, height, _ = Window.of(head.box)
    if head.mounting and head.mounting.rotation_deg % 180:
        width, height = height, width
    return Window(x, y, width, height, head.window.angle)


def picture(frame: Frame, window: Window) -> Array:
    """The window set upright, scaled to fit a square, centred and padded with black."""
    x, y, width, height, angle = window
    reach = hypot(width, height) / 2 + 1
    left, top = max(floor(x - reach), 0), max(floor(y - reach), 0)
    right, bottom = min(ceil(x + reach), frame.width), min(ceil(y + reach), frame.height)
    square = np.zeros((PICTURE_SIDE, PICTURE_SIDE, 3), np.uint8)
    if left >= right or top >= bottom:
        return square

    region = frame.bgr(left, top, right, bottom)
    x, y, step = x - 0.5 - left, y - 0.5 - top, max(width, height) / PICTURE_SIDE
    columns, rows = max(round(width / step), 1), max(round(height / step), 1)
    while step > 2:  # else it would alias
        region, x, y, step = cv2.pyrDown(region), x / 2, y / 2, step / 2
    turn = step * np.array([[cos(angle), sin(angle)], [-sin(angle), cos(angle)]])
    origin = (x, y) - turn @ ((columns - 1) / 2, (rows - 1) / 2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    face = cv2.warpAffine(region, np.column_stack([turn, origin]), (columns, rows), flags=flags)
    column, row = (PICTURE_SIDE - columns) // 2, (PICTURE_SIDE - rows) // 2
    square[row : row + rows, column : column + columns] = face
    return square
