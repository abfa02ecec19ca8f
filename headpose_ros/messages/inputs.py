"""Incoming messages as plain values, and their way into the pipeline.

Bags from ROS 1 and early ROS 2 name a few fields differently; those names are read too.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from headpose_ros.errors import InputError
from headpose_ros.geometry.boxes import Box, Window
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Quaternion, Vector
from headpose_ros.messages.depth import DEPTH_TYPES, depth_of
from headpose_ros.messages.images import header_of
from headpose_ros.pipeline.intrinsics import Calibration
from headpose_ros.pipeline.pipeline import Pipeline

CAMERA_TYPE = "sensor_msgs/msg/CameraInfo"
FACE_TYPES = (
    "vision_msgs/msg/Detection2DArray",
    "yolo_msgs/msg/DetectionArray",
    "sensor_msgs/msg/RegionOfInterest",
)
TF_TYPE = "tf2_msgs/msg/TFMessage"


def stamp_ns(header: Any) -> int:
    stamp = header.stamp
    return stamp.sec * 1_000_000_000 + stamp.nanosec


def vector_of(message: Any) -> Vector:
    return (message.x, message.y, message.z)


def quaternion_of(message: Any) -> Quaternion:
    return (message.x, message.y, message.z, message.w)


def camera_of(info: Any) -> Calibration:
    k, d, p = (info.k, info.d, info.p) if hasattr(info, "k") else (info.K, info.D, info.P)
    width, height, left, top = info.width, info.height, 0, 0
    roi = info.roi
    if roi.width and roi.height:  # The image is this part of the calibrated one.
        width, height, left, top = roi.width, roi.height, roi.x_offset, roi.y_offset
    fisheye = info.distortion_model in ("equidistant", "fisheye", "Kannala Brandt4")
    # Some drivers pad the fisheye's four coefficients to the usual five or eight.
    raw = _camera(k[0], k[4], k[2] - left, k[5] - top, d[:4] if fisheye else d, fisheye)
    rectified = _camera(p[0], p[5], p[2] - left, p[6] - top)
    pinhole = _camera(k[0], k[4], k[2] - left, k[5] - top)  # for a driver that leaves P empty
    return Calibration(raw, width, height, rectified or pinhole, info.header.frame_id)


def _camera(*intrinsics: Any) -> Camera | None:
    try:
        return Camera(*intrinsics)
    except InputError:
        return None


def transforms_of(message: Any) -> list[tuple[str, str, int, Vector, Quaternion]]:
    """A `TFMessage` as (parent, child, stamp, translation, rotation)."""
    return [
        (
            each.header.frame_id,
            each.child_frame_id,
            stamp_ns(each.header),
            vector_of(each.transform.translation),
            quaternion_of(each.transform.rotation),
        )
        for each in message.transforms
    ]


def feed_camera(pipeline: Pipeline, info: Any) -> None:
    pipeline.add_camera(*camera_of(info))


def feed_transforms(pipeline: Pipeline, message: Any, static: bool = False) -> None:
    pipeline.add_transforms(transforms_of(message), static)


def feed_depth(pipeline: Pipeline, message: Any) -> None:
    pipeline.add_depth(*header_of(message), partial(depth_of, message))


def feed_faces(pipeline: Pipeline, message: Any) -> None:
    """Take a list of detections, or a `RegionOfInterest`: one face in the newest image, or none."""
    if not hasattr(message, "detections"):
        box = Box(message.x_offset, message.y_offset, message.width, message.height)
        pipeline.add_detections(0, [box] if box.width and box.height else [])
        return
    detections = message.detections
    stamp = stamp_ns(message.header)
    if not stamp and detections and hasattr(detections[0], "header"):  # Some stamp only the items.
        stamp = stamp_ns(detections[0].header)
    hypotheses = [_best_hypothesis(each) for each in detections]
    pipeline.add_detections(
        stamp,
        [box_of(each.bbox) for each in detections],
        ids=[getattr(each, "id", "") for each in detections],
        classes=[name for _, name in hypotheses],
        scores=[score for score, _ in hypotheses],
    )


def box_of(bbox: Any) -> Box:
    centre = getattr(bbox.center, "position", bbox.center)
    size = (bbox.size.x, bbox.size.y) if hasattr(bbox, "size") else (bbox.size_x, bbox.size_y)
    return Window(centre.x, centre.y, *size).box


def _best_hypothesis(detection: Any) -> tuple[float, str]:
    """Score and class. A detection that states none is taken at its word."""
    if hasattr(detection, "class_name"):  # yolo_msgs
        return detection.score, detection.class_name
    return max(
        (
            (result.hypothesis.score, result.hypothesis.class_id)
            if hasattr(result, "hypothesis")
            else (result.score, str(result.id))
            for result in detection.results
        ),
        default=(1.0, ""),
    )


class Input(NamedTuple):
    """A topic beside the images: its message types, and what hands a message to the pipeline."""

    types: tuple[str, ...]
    feed: Callable[[Pipeline, Any], None]


INPUTS = {
    "camera_info": Input((CAMERA_TYPE,), feed_camera),
    "faces": Input(FACE_TYPES, feed_faces),
    "depth": Input(DEPTH_TYPES, feed_depth),
}
