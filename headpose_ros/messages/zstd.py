"""What `zstd_image_transport` writes: an image's fields, then its packed rows."""

import importlib
import struct
import sys
import zlib
from types import SimpleNamespace
from typing import Any

from headpose_ros.errors import InputError
from headpose_ros.features.frame import check_size

_FIELDS = struct.Struct("<IIBII")  # height, width, is_bigendian, step, the encoding's length
_ZSTANDARD_START = b"\x28\xb5\x2f\xfd"
_BROKEN = "the zstd image is broken"


def unpack_image(data: bytes) -> Any:
    """The fields of the `sensor_msgs/Image`. No more is unpacked than its size calls for."""
    if len(data) < _FIELDS.size:
        raise InputError(f"{_BROKEN}: it is cut off")
    height, width, is_bigendian, step, length = _FIELDS.unpack_from(data)
    check_size(width, height)
    if length > 40 or not 0 < step <= 8 * width + 256:
        raise InputError(f"{_BROKEN}: it has no valid header")
    start = _FIELDS.size + length
    encoding, packed = data[_FIELDS.size : start].decode("ascii", "replace"), data[start:]
    rows = 3 * height if encoding.startswith("nv") else height  # with the planes of chroma
    unpacker, failure = _unpacker(packed)
    try:
        pixels = unpacker.decompress(packed, step * rows + 1)
    except failure:
        raise InputError(f"{_BROKEN}: it cannot be unpacked") from None
    if not unpacker.eof:
        raise InputError(f"{_BROKEN}: it is cut off, or larger than it says")
    return SimpleNamespace(
        height=height,
        width=width,
        is_bigendian=is_bigendian,
        step=step,
        encoding=encoding,
        data=pixels,
    )


def _unpacker(packed: bytes) -> tuple[Any, type[Exception]]:
    """Despite its name, the plugin of Jazzy and Kilted packs with gzip."""
    if not packed.startswith(_ZSTANDARD_START):
        return zlib.decompressobj(zlib.MAX_WBITS + 32), zlib.error
    try:
        package = "compression" if sys.version_info >= (3, 14) else "backports"
        zstd = importlib.import_module(f"{package}.zstd")
    except ModuleNotFoundError:
        raise InputError(
            "this zstd image needs Python 3.14, or: pip install backports.zstd"
        ) from None
    return zstd.ZstdDecompressor(), zstd.ZstdError
