"""Messages that hold one whole image, as frames.

Messages are duck-typed, so those of rclpy and of rosbags both serve.
"""

from typing import Any

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.features.frame import ArrayFrame, Frame, check_size
from headpose_ros.messages.compressed import DecodedFrame, encoded_size
from headpose_ros.messages.layouts import BayerFrame, Yuv422Frame, YuvFrame
from headpose_ros.messages.mjpeg import JpegStream
from headpose_ros.messages.zstd import unpack_image

IMAGE_TYPES = (
    "sensor_msgs/msg/Image",
    "sensor_msgs/msg/CompressedImage",
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
    "foxglove_msgs/msg/CompressedImage",
    "foxglove_msgs/msg/CompressedVideo",
)

# Encoding: channel order, bytes in a sample.
_PACKED = {
    f"{order}{8 * size}": ("m" if order == "mono" else order, size)
    for order in ("mono", "bgr", "rgb", "bgra", "rgba")
    for size in (1, 2)
}
_PACKED |= {f"{order}8": (order, 1) for order in ("bgrx", "xrgb", "argb")}
_PACKED |= {"8uc1": ("m", 1), "8uc3": ("bgr", 1), "8uc4": ("bgra", 1), "16uc3": ("bgr", 2)}
_PACKED["16uc1"] = ("m", 2)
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
_LUMA_CHANNEL = {"yuv422": 1, "uyvy": 1, "yuv422_yuy2": 0, "yuyv": 0}
_SEMI_PLANAR = {"nv12": "uv", "nv21": "vu"}
_DEPTH = ("16uc1", "16sc1", "32fc1", "64fc1")


def frame_of(message: Any, infrared: bool = False, jpegs: JpegStream | None = None) -> Frame:
    """Wrap an image message. Whatever is wrong with it is raised here, as an `InputError`.

    16UC1 is taken for depth, unless the topic is known to be `infrared`. `jpegs` saves work on
    the images of one topic.
    """
    message = unpacked(message)
    if is_depth(message) and not (infrared and _may_be_infrared(description_of(message).lower())):
        raise InputError(
            f"{description_of(message)[:60]!r} is a depth image; "
            "name the camera's colour or infrared topic"
        )
    return _raw_frame(message) if hasattr(message, "step") else _compressed_frame(message, jpegs)


def header_of(message: Any) -> tuple[int, str]:
    """The stamp in nanoseconds, and the frame. Foxglove's messages hold them with no header."""
    header = getattr(message, "header", message)
    stamp = message.timestamp if header is message else header.stamp
    return stamp.sec * 1_000_000_000 + stamp.nanosec, header.frame_id


def description_of(message: Any) -> str:
    return message.encoding if hasattr(message, "encoding") else message.format


def is_depth(message: Any) -> bool:
    description = description_of(message).lower()
    return description.startswith(_DEPTH) or "compresseddepth" in description


def unpacked(message: Any) -> Any:
    """The raw image inside a message of the `zstd` transport. Any other message is returned."""
    packed = getattr(message, "format", "") == "zstd"
    return unpack_image(bytes(message.data)) if packed else message


def _may_be_infrared(description: str) -> bool:
    return description.startswith("16uc1") and "depth" not in description


def _raw_frame(message: Any) -> Frame:
    encoding = message.encoding.lower()
    width, height = message.width, message.height
    if encoding in _PACKED:
        order, size = _PACKED[encoding]
        pixels = samples_of(message, height, message.step, len(order), f"u{size}")
        return ArrayFrame(pixels[..., 1:] if order[0] in "ax" else pixels, "rgb" in order)
    if encoding in _BAYER:
        code, size = _BAYER[encoding]
        mosaic = samples_of(message, height, message.step, 1, f"u{size}")
        return BayerFrame(ArrayFrame(mosaic), code)
    if encoding in _LUMA_CHANNEL:
        if width % 2:
            raise InputError(f"a {encoding} image needs an even width, not {width}")
        return Yuv422Frame(samples_of(message, height, message.step, 2), _LUMA_CHANNEL[encoding])
    if encoding in _SEMI_PLANAR:
        if width % 2 or height % 2:
            raise InputError(f"an {encoding} image needs even sides, not {width}x{height}")
        step = message.step
        if 2 * step == 3 * width and len(message.data) == step * height:
            step = width  # Some drivers count the chroma plane into the step.
        rows = samples_of(message, height * 3 // 2, step, 1)[..., 0]
        u, v = map(_SEMI_PLANAR[encoding].index, "uv")
        return YuvFrame(rows[:height], rows[height:, u::2], rows[height:, v::2])
    if encoding == "nv24":
        step = width if len(message.data) == message.step * height else message.step
        rows = samples_of(message, 3 * height, step, 1)
        # Each row of chroma is twice as long as one of luma. Every other one is read.
        strides = (4 * step, 4, 1)
        chroma = np.lib.stride_tricks.as_strided(
            rows[height:], ((height + 1) // 2, (width + 1) // 2, 2), strides
        )
        return YuvFrame(rows[:height, :, 0], chroma[..., 0], chroma[..., 1])
    raise InputError(
        f"image encoding {message.encoding[:40]!r} is not supported; "
        "use mono, bgr(a), rgb(a), Bayer, yuv422, yuyv, nv12, nv21 or nv24"
    )


def samples_of(message: Any, rows: int, step: int, channels: int, kind: str = "u1") -> Array:
    """The message's buffer as (rows, width, channels) samples, with no copy."""
    width, size = message.width, int(kind[1])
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
    dtype = (">" if message.is_bigendian else "<") + kind
    strides = (step, channels * size, size)
    return np.ndarray((rows, width, channels), dtype, message.data, strides=strides)


def _compressed_frame(message: Any, jpegs: JpegStream | None) -> Frame:
    description = description_of(message)
    # image_transport writes "<original encoding>; <codec> compressed <stored encoding>",
    # and leaves the last out for TIFF and for mosaics, which it stores as they are.
    original, _, rest = description.lower().partition(";")
    stored = rest.partition("compressed")[2].strip()
    if not stored and ("tiff" in rest or original in _BAYER):
        stored = original
    data = bytes(message.data)
    check_size(*encoded_size(data, description))
    red_first = stored.startswith("rgb")
    streamed = data.startswith(b"\xff\xd8") and not red_first
    frame = jpegs.frame(data) if jpegs and streamed else DecodedFrame(data, red_first)
    return BayerFrame(frame, _BAYER[stored][0]) if stored in _BAYER else frame
