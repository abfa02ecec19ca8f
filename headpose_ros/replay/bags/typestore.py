"""Message types for bags, with no ROS installed."""

from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from headpose_ros.messages.builder import MessageTypes

# rosbags knows the core packages only.
_VISION_MSGS = {
    "Detection2DArray": "std_msgs/Header header, Detection2D[] detections",
    "Detection2D": (
        "std_msgs/Header header, ObjectHypothesisWithPose[] results, BoundingBox2D bbox, string id"
    ),
    "ObjectHypothesisWithPose": (
        "ObjectHypothesis hypothesis, geometry_msgs/PoseWithCovariance pose"
    ),
    "ObjectHypothesis": "string class_id, float64 score",
    "BoundingBox2D": "Pose2D center, float64 size_x, float64 size_y",
    "Pose2D": "Point2D position, float64 theta",
    "Point2D": "float64 x, float64 y",
}
_HRI_MSGS = {
    "IdsList": "std_msgs/Header header, string[] ids",
    "NormalizedRegionOfInterest2D": (
        "std_msgs/Header header, float32 xmin, float32 ymin, float32 xmax, float32 ymax, float32 c"
    ),
}
_FOXGLOVE = "builtin_interfaces/Time timestamp, string frame_id, uint8[] data, string format"
_PACKAGES = {
    "vision_msgs": _VISION_MSGS,
    "hri_msgs": _HRI_MSGS,
    "foxglove_msgs": {"CompressedImage": _FOXGLOVE, "CompressedVideo": _FOXGLOVE},
    "ffmpeg_image_transport_msgs": {
        "FFMPEGPacket": (
            "std_msgs/Header header, int32 width, int32 height, string encoding, uint64 pts, "
            "uint8 flags, bool is_bigendian, uint8[] data"
        )
    },
}


@cache
def standard_typestore() -> Typestore:
    """The types as they are from Humble on."""
    store = get_typestore(Stores.ROS2_JAZZY)
    added: dict[str, Any] = {}
    for package, types in _PACKAGES.items():
        for name, fields in types.items():
            added |= get_types_from_msg(fields.replace(", ", "\n"), f"{package}/msg/{name}")
    store.register(added)
    return store


@lru_cache(maxsize=64)
def typestore_for(name: str, definition: str) -> Typestore:
    """A store that knows this type as the bag defines it, or the standard one."""
    if not definition:
        return standard_typestore()
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition, name))
    return store


def bag_message_types() -> MessageTypes:
    """Like rclpy's classes, these take keywords and leave the other fields at zero."""
    return MessageTypes(_constructor)


def _constructor(name: str) -> Any:
    store = standard_typestore()
    _, fields = store.fielddefs[name]
    return partial(store.types[name], **{field: _zero(*kind) for field, kind in fields})


def _zero(node: Nodetype, detail: Any) -> Any:
    if node == Nodetype.BASE:
        return "" if detail[0] == "string" else 0
    if node == Nodetype.NAME:
        return _constructor(detail)(**{"w": 1.0} if detail.endswith("/Quaternion") else {})
    (item_node, item), length = detail
    if item_node == Nodetype.NAME:
        return []
    return np.zeros(length if node == Nodetype.ARRAY else 0, item[0])
