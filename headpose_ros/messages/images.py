"""`sensor_msgs/Image` and `CompressedImage` as frames.

Messages are duck-typed, so those of rclpy and of rosbags both serve.
"""

from typing import Any

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.features.frame import Frame, check_size
from headpose_ros.messages.compressed import DecodedFrame, encoded_size
from headpose_ros.messages.layouts import (
    BayerFrame,
    PackedFrame,
    SemiPlanarFrame,
    Yuv422Frame,
)

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")

# Encoding: channel order, bytes in a sample.
_PACKED = {
    "mono8": ("m", 1),
    "mono16": ("m", 2),
    "bgr8": ("bgr", 1),
    "bgr16": ("bgr", 2),
    "rgb8": ("rgb", 1),
    "rgb16": ("rgb", 2),
    "bgra8": ("bgra", 1),
    "bgra16": ("bgra", 2),
    "rgba8": ("rgba", 1),
    "rgba16": ("rgba", 2),
    "8uc1": ("m", 1),
    "8uc3": ("bgr", 1),
    "8uc4": ("bgra", 1),
    "16uc3": ("bgr", 2),
}
# ROS names a Bayer pattern by its top left corner, OpenCV by its second row and column.
_BAYER = {
    f"bayer_{pattern}{8 * size}": (code, size)
    for pattern, code in {
        "rggb": cv2.COLOR_BayerBG2BGR,
        "bggr": cv2.COLOR_BayerRG2BGR,
        "gbrg": cv2.COLOR_BayerGR2BGR,
        "grbg": cv2.COLOR_BayerGB2BGR,
    }.items()
    for size in (1, 2)
}
_LUMA_FIRST = {"yuv422": False, "uyvy": False, "yuv422_yuy2": True, "yuyv": True}
_SEMI_PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
_DEPTH = ("16uc1", "16sc1", "32fc1", "64fc1")


def frame_of(message: Any) -> Frame:
    """Wrap an image message. Whatever is wrong with it is raised here, as an `InputError`."""
    if is_depth(message):
        raise InputError(
            f"{_description(message)[:60]!r} is a depth image; "
            "give the camera's colour or infrared topic"
        )
    return _compressed_frame(message) if hasattr(message, "format") else _raw_frame(message)


def is_depth(message: Any) -> bool:
    description = _description(message).lower()
    return description.startswith(_DEPTH) or "compresseddepth" in description


def _description(message: Any) -> str:
    return message.format if hasattr(message, "format") else message.encoding


def _raw_frame(message: Any) -> Frame:
    encoding = message.encoding.lower()
    width, height = message.width, message.height
    if encoding in _PACKED:
        order, size = _PACKED[encoding]
        return PackedFrame(_view(message, height, message.step, len(order), size), order)
    if encoding in _BAYER:
        code, size = _BAYER[encoding]
        return BayerFrame(_view(message, height, message.step, 1, size), code)
    if encoding in _LUMA_FIRST:
        if width % 2:
            raise InputError(f"a {encoding} image needs an even width, not {width}")
        return Yuv422Frame(_view(message, height, message.step, 2, 1), _LUMA_FIRST[encoding])
    if encoding in _SEMI_PLANAR:
        if width % 2 or height % 2:
            raise InputError(f"an {encoding} image needs even sides, not {width}x{height}")
        step = message.step
        if 2 * step == 3 * width and len(message.data) == step * height:
            step = width  # Some drivers count the chroma plane into the step.
        return SemiPlanarFrame(_view(message, height * 3 // 2, step, 1, 1), _SEMI_PLANAR[encoding])
    raise InputError(
        f"image encoding {message.encoding[:40]!r} is not supported; "
        "use mono, bgr(a), rgb(a), Bayer, yuv422, yuyv, nv12 or nv21"
    )


def _view(message: Any, rows: int, step: int, channels: int, size: int) -> Array:
    """The message's buffer as (rows, width, channels) samples of `size` bytes, with no copy."""
    width = message.width
    check_size(width, message.height)
    row_bytes = width * channels * size
    if step < row_bytes:
        raise InputError(
            f"the image's step of {step} bytes is too small for {width} pixels of "
            f"{message.encoding}, which take {row_bytes}"
        )
    needed = step * (rows - 1) + row_bytes
    if len(message.data) < needed:
        raise InputError(
            f"the image's buffer is too short: {len(message.data)} bytes, but "
            f"{width}x{message.height} {message.encoding} with step {step} takes {needed}"
        )
    dtype = "u1" if size == 1 else ">u2" if message.is_bigendian else "<u2"
    strides = (step, channels * size, size)
    return np.ndarray((rows, width, channels), dtype, message.data, strides=strides)


def _compressed_frame(message: Any) -> Frame:
    # image_transport writes "<original encoding>; <codec> compressed <stored encoding>".
    description = message.format.lower()
    original = description.partition(";")[0].strip()
    data = bytes(message.data)
    width, height = encoded_size(data, message.format)
    check_size(width, height)
    frame = DecodedFrame(data, red_first="compressed rgb" in description)
    if original in _BAYER and "compressed bgr" not in description:
        mosaic = frame.grey(0, 0, frame.width, frame.height)
        return BayerFrame(mosaic[:, :, None], _BAYER[original][0])
    return frame
