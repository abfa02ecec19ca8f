"""Message classes by name. `vision_msgs`, `tf2_msgs` and `hri_msgs` may be absent."""

import array
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import cv2

from headpose_ros.arrays import Array
from headpose_ros.messages.builder import MessageTypes


@cache
def message_class(name: str) -> Any:
    """The class of a type such as `std_msgs/msg/Bool`, or None if its package is not installed."""
    package, _, kind = name.rpartition("/")
    try:
        return getattr(import_module(package.replace("/", ".")), kind, None)
    except ImportError:
        return None


TYPES = MessageTypes(message_class)


def image_message(pixels: Array, header: Any) -> Any:
    """A BGR array as a `sensor_msgs/Image`."""
    message = _bridge()(pixels, "bgr8")
    message.header = header
    return message


def jpeg_message(pixels: Array, header: Any) -> Any:
    """Raw frames overflow Fast DDS's default buffer, and stall on a busy machine."""
    jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
    return TYPES.CompressedImage(header=header, format="jpeg", data=array.array("B", jpeg))


@cache
def _bridge() -> Callable[[Array, str], Any]:
    from cv_bridge import CvBridge  # slow to import, and most runs publish no picture

    return CvBridge().cv2_to_imgmsg
