"""JPEG, PNG, TIFF and WebP: their size before decoding, and a frame with colour on demand."""

import io
import struct
from typing import Any

import cv2
import numpy as np
from PIL.WebPImagePlugin import WebPImageFile

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.features.frame import ArrayFrame, Frame

_PNG_START = b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"
_FRAME_HEADERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MAX_SEGMENTS = 1000


def encoded_size(data: bytes, description: str) -> tuple[int, int]:
    """The width and height that a whole image claims, read from its header alone."""
    if data.startswith(b"\xff\xd8"):
        height, width = struct.unpack_from(">HH", data, jpeg_frame_header(data) + 5)
        return width, height
    if data.startswith(_PNG_START):
        if data.rfind(b"IEND") < 24:
            raise InputError("the PNG image is broken: it is cut off")
        width, height = struct.unpack_from(">II", data, 16)
        return width, height
    if data.startswith((b"II*\0", b"MM\0*")):
        from PIL.TiffImagePlugin import TiffImageFile  # Slow to import.

        return _size_by_pillow(data, TiffImageFile)
    if data.startswith(b"RIFF") and data.startswith(b"WEBP", 8):
        return _size_by_pillow(data, WebPImageFile)
    raise InputError(
        f"the compressed image of format {description[:60]!r} "
        "is neither JPEG nor PNG nor TIFF nor WebP"
    )


def _size_by_pillow(data: bytes, reader: Any) -> tuple[int, int]:
    try:
        return reader(io.BytesIO(data)).size
    except (SyntaxError, OSError, ValueError, RuntimeError):
        raise InputError(f"the {reader.format} image is broken: it has no valid header") from None


def jpeg_frame_header(data: bytes) -> int:
    """Where the segment that gives the coding, height and width begins."""
    at = 2
    for _ in range(_MAX_SEGMENTS):
        if at + 9 > len(data) or data[at] != 0xFF:
            break
        marker = data[at + 1]
        if marker in _FRAME_HEADERS:
            # Some OpenCV versions fill what is missing with grey and report success.
            if data.rfind(b"\xff\xd9") < at:
                raise InputError("the JPEG image is broken: it is cut off")
            return at
        if marker == 0xFF:  # Padding.
            at += 1
        elif marker >= 0xC0 and not 0xD0 <= marker <= 0xDA:
            at += 2 + int.from_bytes(data[at + 2 : at + 4], "big")
        else:  # A marker with no length, which a decoder would walk past differently.
            break
    raise InputError("the JPEG image is broken: it has no valid header")


class DecodedFrame(Frame):
    """Grey is decoded at once, so that a broken image is known before any work is done on it.

    Colour costs twice as much and waits until it is read. Grey never comes from the colour
    picture, so poses do not depend on whether something else asked for colour.
    """

    def __init__(self, data: bytes, red_first: bool) -> None:
        self._buffer = np.frombuffer(data, np.uint8)
        self._red_first = red_first
        self._colour: Frame | None = None
        self._grey: Frame
        if red_first:  # The decoder's own grey would weigh red as blue.
            self._grey = self._colour = self._decode(cv2.IMREAD_COLOR)
        else:
            self._grey = self._decode(cv2.IMREAD_GRAYSCALE)
        self.width, self.height = self._grey.width, self._grey.height

    def grey(self, left: int, top: int, right: int, bottom: int) -> Array:
        return self._grey.grey(left, top, right, bottom)

    def bgr(self, left: int, top: int, right: int, bottom: int) -> Array:
        if self._colour is None:
            self._colour = self._decode(cv2.IMREAD_COLOR)
        return self._colour.bgr(left, top, right, bottom)

    def _decode(self, mode: int) -> Frame:
        # The intrinsics describe the pixels as stored, whatever EXIF says.
        flags = mode | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
        pixels = cv2.imdecode(self._buffer, flags)
        if pixels is None or pixels.dtype.char not in "BH":
            raise InputError("the compressed image is broken: it cannot be decoded")
        return ArrayFrame(pixels, self._red_first)
