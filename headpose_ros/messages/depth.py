"""Depth images: raw, `zstd`, and `compressedDepth` with PNG or RVL."""

import struct
from typing import Any

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.features.frame import check_size
from headpose_ros.messages.compressed import encoded_size
from headpose_ros.messages.images import description_of, samples_of, unpacked

DEPTH_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")

_SAMPLE_TYPES = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}
_HEADER = struct.Struct("<iff")  # a format, and two numbers that turn inverse depth into metres
_BROKEN = "the compressed depth image is broken"


def depth_of(message: Any) -> Array:
    """uint16 millimetres or float32 metres, with 0 or NaN for holes. Raw images are not copied."""
    message = unpacked(message)
    description = description_of(message)
    encoding, _, transport = description.lower().partition(";")
    if encoding not in _SAMPLE_TYPES or "jpeg" in transport:
        raise InputError(f"{description[:60]!r} is not depth; it must be 16UC1 or 32FC1")
    if hasattr(message, "step"):
        return samples_of(message, message.height, message.step, 1, _SAMPLE_TYPES[encoding])[..., 0]
    data = bytes(message.data)
    if "depth" not in transport and not data.startswith(b"\x89PNG", _HEADER.size):
        return _decode_image(data, description)  # as `compressed` stores it, in PNG or TIFF
    if len(data) < _HEADER.size + 8:
        raise InputError(f"{_BROKEN}: it is cut off")
    body = data[_HEADER.size :]
    values = _decode_rvl(body) if "rvl" in transport else _decode_image(body, description)
    if encoding != "32fc1":
        return values
    _, scale, offset = _HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(values, scale / (values.astype(np.float32) - offset), np.float32(0))


def _decode_image(data: bytes, description: str) -> Array:
    check_size(*encoded_size(data, description))
    values = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None or values.ndim != 2 or values.dtype.char not in "Hf":
        raise InputError(f"{_BROKEN}: it is no picture of 16 or 32 bits")
    return values


def _decode_rvl(data: bytes) -> Array:
    """Wilson's RVL: runs of holes alternate with runs of differences from pixel to pixel."""
    width, height = struct.unpack_from("<II", data)
    check_size(width, height)
    pixels = width * height
    numbers = _variable_length_numbers(data[8 : 8 + 4 * pixels + 16])
    runs: list[int] = []
    headers: list[int] = []
    at = filled = 0
    while filled < pixels and at + 1 < len(numbers):
        holes, values = numbers.item(at), numbers.item(at + 1)
        if not holes + values:
            break
        runs += (holes, values)
        headers += (at, at + 1)
        at, filled = at + 2 + values, filled + holes + values
    if filled != pixels or at > len(numbers):
        raise InputError(f"{_BROKEN}: its runs do not fill it")
    zigzag = np.delete(numbers[:at], headers)
    depth = np.zeros(pixels, np.uint16)
    known = np.repeat(np.tile([False, True], len(runs) // 2), runs)
    depth[known] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1), dtype=np.uint16)
    return depth.reshape(height, width)


def _variable_length_numbers(data: bytes) -> Array:
    """Each nibble holds three bits, lowest first, and a fourth that says that more follow.

    Nibbles fill little-endian 32-bit words from the top.
    """
    octets = np.frombuffer(data, "<u4", len(data) // 4).astype(">u4").view(np.uint8)
    nibbles = np.stack([octets >> 4, octets & 15], axis=1).ravel()
    ends = np.flatnonzero(nibbles < 8)
    numbers = nibbles[ends].astype(np.int32)
    longer = np.flatnonzero(np.diff(ends, prepend=-1) > 1)
    for back in range(1, 10):  # 30 bits hold any run
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
        earlier = ends[longer] - back - 1
        longer = longer[(earlier >= 0) & (nibbles[earlier] >= 8)]
    return numbers
